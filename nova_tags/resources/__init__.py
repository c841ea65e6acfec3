"""The types of resource that take tags: does one exist, and whose is it?"""
