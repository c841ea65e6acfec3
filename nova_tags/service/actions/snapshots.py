"""Making and deleting Cinder's snapshots."""

import functools
import json
from collections.abc import Sequence
from typing import NamedTuple

import tenacity
from oslo_log import log

from nova_tags.backends import remote, servers
from nova_tags.backends.services import CINDER
from nova_tags.model import errors, guards, protocol, root_disk_ids
from nova_tags.model.records import ApiRecord, ResourceKey, Tags
from nova_tags.providers import glance, lookup, rest
from nova_tags.providers.caller import Caller
from nova_tags.providers.cinder import SNAPSHOT, VOLUME
from nova_tags.providers.nova import INSTANCE
from nova_tags.service import rollback
from nova_tags.service.actions import steps
from nova_tags.service.guards import Guards
from nova_tags.service.snapshot_tags import Admitted, SnapshotTags

LOG = log.getLogger(__name__)

MAX_DESCRIPTION_LENGTH = 255
_DELETABLE = ('available', 'error')


class CreatedSnapshot(NamedTuple):
    snapshot: ApiRecord
    volume: ApiRecord
    tags: Tags


def volumes_of_server(
    caller: Caller,
    reference: lookup.Reference,
    without_root: bool,
    without: Sequence[lookup.Reference],
) -> list[lookup.Reference]:
    (resource_key,) = lookup.resolve_all(caller, [reference])
    if not (found := servers.load(caller.project_id, [resource_key.resource_id])):
        raise lookup.not_found([reference])
    root, name = found[0].root_volume, INSTANCE.ec2_id(resource_key.resource_id)
    data = [volume.id for volume in found[0].volumes if volume != root]
    excluded = {volume.resource_id for volume in lookup.resolve_all(caller, without)}
    if strays := excluded.difference(data):
        raise errors.InvalidInput(
            f"'{VOLUME.ec2_id(min(strays))}' is not a data volume of '{name}'"
        )
    if not (root or without_root):
        raise errors.InvalidInput(
            f"The root disk of '{name}' is not a Cinder volume, so no snapshot can be "
            f'made of it. To snapshot the other volumes, set ExcludeBootVolume. To '
            f'back up the root disk, use "openstack server image create".'
        )
    wanted = [root.id] if root and not without_root else []
    if not (wanted := wanted + sorted(set(data) - excluded)):
        raise errors.InvalidInput(f"The instance '{name}' has no volume to snapshot")
    return lookup.references([(uuid, VOLUME) for uuid in wanted])


class SnapshotCreation:
    """A snapshot gets its tags, or is deleted again."""

    def __init__(
        self,
        tags: SnapshotTags,
        caller: Caller,
        sources: Sequence[lookup.Reference],
        description: str,
        given: Tags,
        copies_tags: bool = False,
    ) -> None:
        if len(description) > MAX_DESCRIPTION_LENGTH:
            raise errors.InvalidInput(
                f'A description can have at most {MAX_DESCRIPTION_LENGTH} characters'
            )
        self._tags, self._caller, self._description = tags, caller, description
        volumes = _records(caller, VOLUME, sources)
        self._planned = []
        for volume in volumes:
            if volume['status'] not in ('available', 'in-use'):
                raise errors.Refused(
                    'IncorrectState',
                    f'{_cannot_copy(volume)} while it is {volume["status"]}',
                )
            admitted = tags.admit(caller, volume['id'], given, copies_tags)
            self._planned.append((volume, admitted))
        self._check_quota()

    def execute(self) -> list[CreatedSnapshot]:
        made = steps.run_in_order(
            {
                VOLUME.ec2_id(volume['id']): functools.partial(
                    self._create, volume, tags
                )
                for volume, tags in self._planned
            },
            note=lambda created: f' as {SNAPSHOT.ec2_id(created.snapshot["id"])}',
        )
        return list(made.values())

    def _check_quota(self) -> None:
        """Only that of their number: whether their size counts is Cinder's secret."""
        answer = self._caller.remote.get(CINDER, '/limits') or {}
        limits = answer.get('limits', {}).get('absolute', {})
        most = limits.get('maxTotalSnapshots', -1)
        if 0 <= most < limits.get('totalSnapshotsUsed', 0) + len(self._planned):
            raise errors.Refused(
                'SnapshotLimitExceeded', f"The project's quota is {most} snapshots"
            )

    def _create(self, volume: ApiRecord, tags: Admitted) -> CreatedSnapshot:
        wanted = {
            'volume_id': volume['id'],
            'description': self._description or None,
            # Or Cinder refuses a volume that is attached.
            'force': True,
        }
        # Our filter in Cinder lets a service's request pass. Without the service role,
        # the filter needs the tags.
        headers = {protocol.NEW_TAGS_HEADER: json.dumps(tags.required)}
        try:
            snapshot = self._caller.remote.change(
                CINDER,
                'POST',
                '/snapshots',
                {'snapshot': wanted},
                as_service=True,
                more_headers=headers,
            )['snapshot']
        except remote.RequestRejected as rejection:
            reasons = {404: 'InvalidVolume.NotFound', 413: 'SnapshotLimitExceeded'}
            reason = reasons.get(rejection.status, 'IncorrectState')
            raise steps.refusal(rejection, reason, _cannot_copy(volume)) from None
        if tags.tags:
            try:
                self._tags.write(self._caller, snapshot['id'], tags)
            except Exception as error:
                rollback.fail(error, self._delete_again(snapshot['id']))
        return CreatedSnapshot(snapshot, volume, tags.tags)

    def _delete_again(self, uuid: str) -> list[str]:
        """Return the snapshot's id if it stays."""
        try:
            self._delete_once_made(f'/snapshots/{uuid}')
            return []
        except (errors.TagError, remote.RequestRejected, tenacity.RetryError) as error:
            LOG.error('The snapshot %s could not be deleted: %r', uuid, error)
            return [SNAPSHOT.ec2_id(uuid)]

    @tenacity.retry(
        retry=tenacity.retry_if_exception_type(tenacity.TryAgain),
        wait=tenacity.wait_exponential(multiplier=0.25, max=1.5),
        stop=tenacity.stop_after_attempt(6),
    )
    def _delete_once_made(self, path: str) -> None:
        """Cinder deletes no snapshot that it is still making."""
        if found := self._caller.remote.probe(CINDER, path):
            if found['snapshot']['status'] not in _DELETABLE:
                raise tenacity.TryAgain
            self._caller.remote.change(CINDER, 'DELETE', path)


class SnapshotDeletion:
    def __init__(
        self, guard_service: Guards, caller: Caller, reference: lookup.Reference
    ) -> None:
        self._caller = caller
        (snapshot,) = _records(caller, SNAPSHOT, [reference])
        self._uuid, status = snapshot['id'], snapshot['status']
        self._subject = (
            f"The snapshot '{SNAPSHOT.ec2_id(self._uuid)}' cannot be deleted"
        )
        if status == 'deleting':
            raise lookup.not_found([reference])
        if status not in _DELETABLE:
            raise errors.Refused(
                'IncorrectState', f'{self._subject} while it is {status}'
            )
        resource_key = ResourceKey(caller.project_id, SNAPSHOT.name, self._uuid)
        guard_service.check_for_aws(caller, guards.DELETE, [resource_key])
        # Cinder would delete it, and no server could boot from the image again.
        for resource, image in glance.IMAGE.records(caller, None):
            used = [disk.get('snapshot_id') for disk in glance.volumes_of(image)]
            if resource.owner == caller.project_id and self._uuid in used:
                raise errors.Refused(
                    'InvalidSnapshot.InUse',
                    f'The snapshot {SNAPSHOT.ec2_id(self._uuid)} is currently in use '
                    f'by {glance.IMAGE.ec2_id(resource.id)}',
                )

    def execute(self) -> None:
        steps.run_in_order({SNAPSHOT.ec2_id(self._uuid): self._delete})

    def _delete(self) -> None:
        try:
            self._caller.remote.change(CINDER, 'DELETE', f'/snapshots/{self._uuid}')
        except remote.RequestRejected as rejection:
            is_gone = rejection.status == 404
            reason = 'InvalidSnapshot.NotFound' if is_gone else 'IncorrectState'
            raise steps.refusal(rejection, reason, self._subject) from None


def _records(
    caller: Caller, provider: rest.RestProvider, wanted: Sequence[lookup.Reference]
) -> list[ApiRecord]:
    uuids = [resource.resource_id for resource in lookup.resolve_all(caller, wanted)]
    found = provider.items(caller, uuids)
    for uuid in uuids:
        if provider is VOLUME and uuid not in found and root_disk_ids.server_of(uuid):
            raise errors.Refused(
                'UnsupportedOperation',
                f"No snapshot can be made of '{VOLUME.ec2_id(uuid)}', which is a root "
                f'disk on a compute host. Use "openstack server image create".',
            )
    if missing := [
        reference
        for reference, volume_id in zip(wanted, uuids, strict=True)
        if volume_id not in found
    ]:
        raise lookup.not_found(missing)
    return [found[volume_id] for volume_id in uuids]


def _cannot_copy(volume: ApiRecord) -> str:
    return f"No snapshot can be made of '{VOLUME.ec2_id(volume['id'])}'"
