"""AWS's wire formats, driven by botocore's models."""
