"""Cinder's volumes, snapshots and backups."""

import dataclasses
from collections.abc import Collection
from typing import Any

from nova_tags.backends import servers, services
from nova_tags.backends.remote import Query
from nova_tags.model import meters, root_disk_ids
from nova_tags.model.records import ApiRecord, ResourceKey
from nova_tags.providers import rest, root_disks
from nova_tags.providers.base import Ownership, Resource
from nova_tags.providers.caller import Caller


def _size(item: ApiRecord) -> meters.Size:
    """What Cinder failed to create holds nothing."""
    gigabytes = 0 if item['status'] == 'error' else item['size'] or 0
    return meters.Size(
        stored_bytes=gigabytes * meters.GIB, variant=item.get('volume_type')
    )


def _owner_queries(caller: Caller, owner: str) -> list[Query]:
    return [
        {} if owner == caller.project_id else {'all_tenants': 1, 'project_id': owner}
    ]


_IN_CINDER: dict[str, Any] = {
    'size': _size,
    'all_projects_queries': [{'all_tenants': 1}],
    'creator_field': 'user_id',
    'metadata_field': 'metadata',
    'has_name_filter': True,
    'sorting': {'sort': 'id:asc'},
    'owner_queries': _owner_queries,
}


class VolumeProvider(rest.RestProvider):
    """Also finds a root disk on a compute host by its id, but never lists one."""

    def find_unlisted(
        self, caller: Caller, uuid_prefixes: Collection[str]
    ) -> list[Resource]:
        return [
            Resource(
                root_disk_ids.uuid_of(server.uuid),
                project_id,
                Ownership.OWN if project_id == caller.project_id else Ownership.FOREIGN,
            )
            for project_id, server in root_disks.find(caller, uuid_prefixes)
        ]

    def find_deleted(
        self, admin: Caller, resource_keys: Collection[ResourceKey]
    ) -> list[ResourceKey]:
        server_of = {
            volume: root_disk_ids.server_of(volume.resource_id)
            for volume in super().find_deleted(admin, resource_keys)
        }
        owners = servers.owners(set(filter(None, server_of.values())))
        return [
            volume
            for volume, server_id in server_of.items()
            if not server_id or owners.get(server_id) != volume.project_id
        ]


VOLUME = VolumeProvider(
    'volume',
    services.CINDER,
    '/volumes/detail',
    owner_field='os-vol-tenant-attr:tenant_id',
    parent_ids=lambda volume: [entry['server_id'] for entry in volume['attachments']],
    **_IN_CINDER,
)
SNAPSHOT = rest.RestProvider(
    'snapshot',
    # From this version on, Cinder tells who created a snapshot.
    dataclasses.replace(services.CINDER, microversion='volume 3.41'),
    '/snapshots/detail',
    owner_field='os-extended-snapshot-attributes:project_id',
    parent_ids=lambda snapshot: [snapshot['volume_id']],
    **_IN_CINDER,
)
BACKUP = rest.RestProvider(
    'backup',
    # From this version on, Cinder tells an admin who owns and who created a backup.
    dataclasses.replace(services.CINDER, microversion='volume 3.56'),
    '/backups/detail',
    owner_field='os-backup-project-attr:project_id',
    parent_ids=lambda backup: [backup['volume_id']],
    # A cloud with no backup service may forbid the calls.
    not_offered_statuses=(403,),
    **_IN_CINDER,
)

PROVIDERS = [VOLUME, SNAPSHOT, BACKUP]
