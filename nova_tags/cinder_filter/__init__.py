"""A paste filter in Cinder's API. It reaches tags only through nova-api."""
