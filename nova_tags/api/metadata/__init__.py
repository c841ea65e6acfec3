"""The filter through which a guest reads its own tags."""
