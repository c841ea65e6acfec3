"""What changes more than tags: through the services' own APIs, as the caller.

Making a plan checks all that can be checked, and changes nothing.
"""
