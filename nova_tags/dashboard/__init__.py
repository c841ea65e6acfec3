"""A Horizon plugin. It knows the cloud only through ``nova_tags.client``."""
