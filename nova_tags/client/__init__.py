"""A client of the native API. It needs neither Nova nor Heat installed."""

from nova_tags.client.api import MARK_HEADER, Client, Tag
from nova_tags.client.exceptions import (
    ClientError,
    NotFound,
    NotInstalled,
    Refused,
    Unavailable,
)

__all__ = [
    'MARK_HEADER',
    'Client',
    'ClientError',
    'NotFound',
    'NotInstalled',
    'Refused',
    'Tag',
    'Unavailable',
]
