"""``${project:KEY}`` in a policy: the value of the Keystone project's tag KEY=VALUE."""

import re
from collections.abc import Mapping, Sequence

# The values of each key. A project can have several strings with one key.
ProjectTags = Mapping[str, Sequence[str]]

# "$$" is a dollar sign, so it starts no reference.
_REFERENCE = re.compile(r'\$\$|\$\{project:([^}]+)\}')


def keys_in(text: str) -> set[str]:
    return set(filter(None, _REFERENCE.findall(text)))


def substitute(text: str, values: Mapping[str, str]) -> str:
    """Replace the references whose keys have a value, and leave the others."""
    return _REFERENCE.sub(lambda found: values.get(found[1], found[0]), text)
