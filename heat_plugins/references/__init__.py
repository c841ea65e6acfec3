"""References from one stack to a resource of another."""
