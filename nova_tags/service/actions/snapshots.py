"""Making and deleting Cinder's snapshots."""

import functools
import time
from collections.abc import Sequence
from typing import NamedTuple

from oslo_log import log

from nova_tags.backends import remote, servers
from nova_tags.backends.services import CINDER
from nova_tags.model import errors
from nova_tags.model.records import Tags
from nova_tags.resources import glance, lookup, remote_type, root_disks
from nova_tags.resources.caller import Caller
from nova_tags.resources.cinder import SNAPSHOT, VOLUME
from nova_tags.resources.servers import INSTANCE
from nova_tags.service.actions import steps
from nova_tags.service.snapshot_tags import Admitted, SnapshotTags

LOG = log.getLogger(__name__)

MAX_DESCRIPTION_LENGTH = 255
# Cinder deletes no snapshot that it is still making. Seconds before each look at one.
_PAUSES = (0, 0.25, 0.5, 1, 1, 2)
_DELETABLE = ('available', 'error')


class Made(NamedTuple):
    snapshot: remote.Item
    volume: remote.Item
    tags: Tags


def volumes_of_server(
    caller: Caller,
    reference: lookup.Reference,
    without_root: bool,
    without: Sequence[lookup.Reference],
) -> list[lookup.Reference]:
    (holder,) = lookup.resolve_all(caller, [reference])
    if not (found := servers.load(caller.project_id, [holder.resource_id])):
        raise lookup.not_found([reference])
    root, name = found[0].root_volume, INSTANCE.ec2_id(holder.resource_id)
    data = [each.id for each in found[0].volumes if each != root]
    excluded = {each.resource_id for each in lookup.resolve_all(caller, without)}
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
    return lookup.references([(each, VOLUME) for each in wanted])


class Creation:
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
        for each in volumes:
            if each['status'] not in ('available', 'in-use'):
                raise errors.Refused(
                    'IncorrectState',
                    f'{_cannot_copy(each)} while it is {each["status"]}',
                )
            admitted = tags.admit(caller, each['id'], given, copies_tags)
            self._planned.append((each, admitted))
        self._check_quota()

    def carry_out(self) -> list[Made]:
        made = steps.in_turn(
            {
                VOLUME.ec2_id(volume['id']): functools.partial(self._make, volume, tags)
                for volume, tags in self._planned
            },
            note=lambda each: f' as {SNAPSHOT.ec2_id(each.snapshot["id"])}',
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

    def _make(self, volume: remote.Item, tags: Admitted) -> Made:
        wanted = {
            'volume_id': volume['id'],
            'description': self._description or None,
            # Or Cinder refuses a volume that is attached.
            'force': True,
        }
        try:
            snapshot = self._caller.remote.change(
                CINDER, 'POST', '/snapshots', {'snapshot': wanted}
            )['snapshot']
        except remote.Declined as declined:
            reasons = {404: 'InvalidVolume.NotFound', 413: 'SnapshotLimitExceeded'}
            reason = reasons.get(declined.status, 'IncorrectState')
            raise steps.refusal(declined, reason, _cannot_copy(volume)) from None
        if tags.tags:
            self._tag_or_undo(snapshot['id'], tags)
        return Made(snapshot, volume, tags.tags)

    def _tag_or_undo(self, uuid: str, tags: Admitted) -> None:
        try:
            self._tags.write(self._caller, uuid, tags)
        except Exception as error:
            LOG.error('Deleting the new snapshot %s, for lack of tags: %r', uuid, error)
            if not self._undo(uuid):
                raise errors.PartlyDone(
                    f'{steps.cause(error)} The snapshot {SNAPSHOT.ec2_id(uuid)} has no '
                    f'tags, and could not be deleted again.'
                ) from error
            raise

    def _undo(self, uuid: str) -> bool:
        cinder, path = self._caller.remote, f'/snapshots/{uuid}'
        try:
            for pause in _PAUSES:
                time.sleep(pause)
                if not (found := cinder.probe(CINDER, path)):
                    return True
                if found['snapshot']['status'] in _DELETABLE:
                    cinder.change(CINDER, 'DELETE', path)
                    return True
        except (errors.TagError, remote.Declined) as error:
            LOG.error('The snapshot %s could not be deleted: %r', uuid, error)
        return False


class Deletion:
    def __init__(self, caller: Caller, reference: lookup.Reference) -> None:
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
        # Cinder would delete it, and no server could boot from the image again.
        for resource, image in glance.IMAGE.records(caller, None):
            used = [each.get('snapshot_id') for each in glance.volumes_of(image)]
            if resource.owner == caller.project_id and self._uuid in used:
                raise errors.Refused(
                    'InvalidSnapshot.InUse',
                    f'The snapshot {SNAPSHOT.ec2_id(self._uuid)} is currently in use '
                    f'by {glance.IMAGE.ec2_id(resource.id)}',
                )

    def carry_out(self) -> None:
        steps.in_turn({SNAPSHOT.ec2_id(self._uuid): self._delete})

    def _delete(self) -> None:
        try:
            self._caller.remote.change(CINDER, 'DELETE', f'/snapshots/{self._uuid}')
        except remote.Declined as declined:
            is_gone = declined.status == 404
            reason = 'InvalidSnapshot.NotFound' if is_gone else 'IncorrectState'
            raise steps.refusal(declined, reason, self._subject) from None


def _records(
    caller: Caller, kind: remote_type.RemoteType, wanted: Sequence[lookup.Reference]
) -> list[remote.Item]:
    uuids = [each.resource_id for each in lookup.resolve_all(caller, wanted)]
    found = kind.items(caller, uuids)
    for uuid in uuids:
        if kind is VOLUME and uuid not in found and root_disks.server_of(uuid):
            raise errors.Refused(
                'UnsupportedOperation',
                f"No snapshot can be made of '{VOLUME.ec2_id(uuid)}', which is a root "
                f'disk on a compute host. Use "openstack server image create".',
            )
    if missing := [r for r, u in zip(wanted, uuids, strict=True) if u not in found]:
        raise lookup.not_found(missing)
    return [found[each] for each in uuids]


def _cannot_copy(volume: remote.Item) -> str:
    return f"No snapshot can be made of '{VOLUME.ec2_id(volume['id'])}'"
