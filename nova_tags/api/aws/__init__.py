"""The AWS endpoint: a paste application in nova-api."""
