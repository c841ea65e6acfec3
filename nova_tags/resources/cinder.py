"""Cinder's volumes and snapshots."""

import functools

from nova_tags.backends import services
from nova_tags.resources import remote_type

_in_cinder = functools.partial(
    remote_type.RemoteType,
    service=services.CINDER,
    far=[{'all_tenants': 1}],
    has_name_filter=True,
    sorting={'sort': 'id:asc'},
)

VOLUME = _in_cinder(
    'volume',
    'vol',
    'InvalidVolume',
    path='/volumes/detail',
    owner_field='os-vol-tenant-attr:tenant_id',
)
SNAPSHOT = _in_cinder(
    'snapshot',
    'snap',
    'InvalidSnapshot',
    path='/snapshots/detail',
    owner_field='os-extended-snapshot-attributes:project_id',
)
