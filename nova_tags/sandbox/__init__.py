"""A real OpenStack cloud on loopback, for development, tests and the demo."""
