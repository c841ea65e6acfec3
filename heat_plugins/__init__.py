"""Heat resource types that tag what they create."""
