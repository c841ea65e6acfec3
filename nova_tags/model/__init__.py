"""What tags, ids and filters are. It needs only the standard library."""
