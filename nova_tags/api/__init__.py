"""The endpoints, which run inside nova-api."""
