"""The ways to name a resource: its UUID, its EC2 id, or an old 8-digit id."""

import dataclasses
import re
import uuid

EC2_ID_DIGITS = 17
SHORT_ID_DIGITS = 8
# The part of a UUID's text that its EC2 id gives away: the digits and three hyphens.
UUID_PREFIX_LENGTH = EC2_ID_DIGITS + 3

_LOWEST_UUID = str(uuid.UUID(int=0))
_HIGHEST_UUID = _LOWEST_UUID.replace('0', 'f')
_UUID = re.compile(r'[0-9a-f]{8}(-?)(?:[0-9a-f]{4}\1){3}[0-9a-f]{12}', re.I | re.A)
_EC2_ID = re.compile(r'([a-z]+)-([0-9a-f]{17}|[0-9a-f]{8})')


@dataclasses.dataclass(frozen=True)
class ResourceId:
    given: str
    # The EC2 prefix, such as 'vol'. A UUID has none.
    prefix: str | None
    # How the UUID starts, or all of it. An 8-digit id says nothing of that.
    uuid_prefix: str | None


def parse(text: str) -> ResourceId | None:
    if _UUID.fullmatch(text):
        return ResourceId(text, None, str(uuid.UUID(text)))
    if not (found := _EC2_ID.fullmatch(text)):
        return None
    prefix, digits = found.groups()
    if len(digits) == SHORT_ID_DIGITS:
        return ResourceId(text, prefix, None)
    return ResourceId(
        text, prefix, str(uuid.UUID(digits.ljust(32, '0')))[:UUID_PREFIX_LENGTH]
    )


def ec2_id(prefix: str, resource_uuid: str) -> str:
    return f'{prefix}-{resource_uuid[:UUID_PREFIX_LENGTH].replace("-", "").lower()}'


def is_uuid(uuid_prefix: str) -> bool:
    return len(uuid_prefix) > UUID_PREFIX_LENGTH


def is_plain_uuid(text: str) -> bool:
    """Tell whether a text is a whole UUID, as the services themselves write one."""
    parsed = parse(text)
    return bool(parsed and parsed.prefix is None and parsed.uuid_prefix == text)


def prefixes_of(resource_uuid: str) -> tuple[str, str]:
    """Return both UUID prefixes that name this UUID."""
    return resource_uuid, resource_uuid[:UUID_PREFIX_LENGTH]


def uuid_range(uuid_prefix: str) -> tuple[str, str]:
    """Return the lowest and the highest UUID that start with ``UUID prefix``."""
    return uuid_prefix + _LOWEST_UUID[len(uuid_prefix) :], uuid_prefix + _HIGHEST_UUID[
        len(uuid_prefix) :
    ]
