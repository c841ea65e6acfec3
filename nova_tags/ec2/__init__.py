"""The EC2 endpoint: a paste application in nova-api."""
