"""A client of the native API. It needs neither Nova nor Heat installed."""

from nova_tags.client.api import Client
from nova_tags.client.exceptions import (
    Ambiguous,
    ClientError,
    InvalidInput,
    NotFound,
    NotInstalled,
    Refused,
    Unavailable,
)
from nova_tags.client.records import Resource
from nova_tags.client.selection import Selector

__all__ = [
    'Ambiguous',
    'Client',
    'ClientError',
    'InvalidInput',
    'NotFound',
    'NotInstalled',
    'Refused',
    'Resource',
    'Selector',
    'Unavailable',
]
