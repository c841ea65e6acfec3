"""What authentication hands to a protocol: the part of a request that was signed."""

from collections.abc import Mapping
from typing import NamedTuple


class Message(NamedTuple):
    # From the URL or a form, without those of the signature itself.
    parameters: Mapping[str, str]
    # By their names in lower case.
    headers: Mapping[str, str]
    body: bytes
