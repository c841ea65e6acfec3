"""The tagging logic that every overridden type shares."""
