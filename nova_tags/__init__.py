"""EC2's key/value tags for OpenStack."""
