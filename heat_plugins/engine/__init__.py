"""Every use of Heat's private names."""
