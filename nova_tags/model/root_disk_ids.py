"""A root disk on a compute host gets a UUID that is made from its server's."""

# Nova's and Cinder's UUIDs are of version 4, so one of version 8 is never theirs.
_VERSION_AT = 14
_SERVER_VERSION, _DISK_VERSION = '4', '8'


def uuid_of(server_uuid: str) -> str:
    return _with_version(server_uuid, _DISK_VERSION)


def server_of(disk_prefix: str) -> str | None:
    """Return the UUID prefix of a disk's server, or None if this names no root disk."""
    if disk_prefix[_VERSION_AT : _VERSION_AT + 1] != _DISK_VERSION:
        return None
    return _with_version(disk_prefix, _SERVER_VERSION)


def _with_version(uuid_prefix: str, version: str) -> str:
    return uuid_prefix[:_VERSION_AT] + version + uuid_prefix[_VERSION_AT + 1 :]
