"""Cinder's volumes and snapshots."""

from collections.abc import Collection
from typing import Any

from nova_tags.backends import servers, services
from nova_tags.model.records import Holder
from nova_tags.resources import base, remote_type, root_disks
from nova_tags.resources.base import Standing
from nova_tags.resources.caller import Caller

_IN_CINDER: dict[str, Any] = {
    'service': services.CINDER,
    'far': [{'all_tenants': 1}],
    'has_name_filter': True,
    'sorting': {'sort': 'id:asc'},
    'far_sorting': {'sort': 'id:asc'},
}


class VolumeType(remote_type.RemoteType):
    """Also finds a root disk on a compute host by its id, but never lists one."""

    def find(
        self, caller: Caller, stems: Collection[str], all_projects: bool
    ) -> list[base.Resource]:
        found = super().find(caller, stems, all_projects)
        for project_id, server in root_disks.find(caller, stems, all_projects):
            is_own = project_id == caller.project_id
            standing = Standing.OWN if is_own else Standing.FOREIGN
            uuid = root_disks.uuid_of(server.uuid)
            found.append(base.Resource(uuid, project_id, standing))
        return found

    def named(
        self, caller: Caller, stems: Collection[str] | None
    ) -> list[base.Resource]:
        if stems is None:
            return super().named(caller, None)
        return self.find(caller, stems, all_projects=False)

    def gone(self, admin: Caller, holders: Collection[Holder]) -> list[Holder]:
        absent = super().gone(admin, holders)
        server_uuids = {h: root_disks.server_of(h.resource_id) for h in absent}
        owners = servers.owners(set(filter(None, server_uuids.values())))
        return [h for h in absent if owners.get(server_uuids[h] or '') != h.project_id]


VOLUME = VolumeType(
    'volume',
    'vol',
    'InvalidVolume',
    path='/volumes/detail',
    owner_field='os-vol-tenant-attr:tenant_id',
    **_IN_CINDER,
)
SNAPSHOT = remote_type.RemoteType(
    'snapshot',
    'snap',
    'InvalidSnapshot',
    path='/snapshots/detail',
    owner_field='os-extended-snapshot-attributes:project_id',
    **_IN_CINDER,
)
