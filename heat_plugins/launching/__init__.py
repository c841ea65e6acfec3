"""Where new servers go: their networks and zones."""
