"""Every route, action, bulk command and job, in a cloud and in one ten times larger."""
