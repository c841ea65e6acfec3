"""The overrides, one module for each family."""
