"""A client of the native API. It needs neither Nova nor Heat installed."""

from nova_tags.client.api import MARK_HEADER, OPTIONS_HEADER, Client
from nova_tags.client.exceptions import (
    Ambiguous,
    ClientError,
    NotFound,
    NotInstalled,
    Refused,
    Unavailable,
)
from nova_tags.client.records import Resource, Tag
from nova_tags.client.selection import Selector

__all__ = [
    'MARK_HEADER',
    'OPTIONS_HEADER',
    'Ambiguous',
    'Client',
    'ClientError',
    'NotFound',
    'NotInstalled',
    'Refused',
    'Resource',
    'Selector',
    'Tag',
    'Unavailable',
]
