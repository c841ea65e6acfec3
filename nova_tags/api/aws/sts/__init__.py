"""The one action of STS's that tools call before they start."""
