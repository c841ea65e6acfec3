"""A ResourceGroup's index variable, inside intrinsic functions.

Stock Heat resolves a group's functions once and then substitutes the index. Here the
functions that mention the variable are parsed once into a form that reads the index
from a ``Scope``, and are resolved for each member.
"""
