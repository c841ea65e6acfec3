"""All that speaks to OpenStack."""
