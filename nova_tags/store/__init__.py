"""The tag database."""
