"""DescribeVolumes and DescribeSnapshots."""

import collections
import heapq
from collections.abc import Iterable, Iterator, Mapping

from oslo_utils import timeutils

from nova_tags import policy
from nova_tags.api.aws import arns
from nova_tags.api.aws.action import Action, Arguments, Result
from nova_tags.api.aws.ec2 import disks, finder
from nova_tags.api.aws.ec2.arguments import (
    FILTERS_AND_PAGES,
    NOTHING_IS_MANAGED,
    owned_by,
)
from nova_tags.api.aws.ec2.fields import Field, Item
from nova_tags.model import root_disk_ids, states
from nova_tags.model.records import ApiRecord
from nova_tags.model.servers import Server, Volume
from nova_tags.providers import root_disks
from nova_tags.providers.caller import Caller
from nova_tags.providers.cinder import SNAPSHOT, VOLUME
from nova_tags.providers.nova import INSTANCE
from nova_tags.service import Service, describe

# In these, Cinder's list of attachments is whole.
_SETTLED = ('available', 'in-use')


def describe_snapshots(
    service: Service, caller: Caller, arguments: Arguments
) -> Result:
    # Cinder cannot share a snapshot, so only its owner can restore it.
    implied = [
        owned_by(caller, arguments[name])
        for name in ('OwnerIds', 'RestorableByUserIds')
        if name in arguments
    ]
    found, token = SNAPSHOTS.find(service, caller, arguments, 'SnapshotIds', implied)
    return {'Snapshots': found, 'NextToken': token}


def _load_volumes(
    caller: Caller, uuids: Iterable[str] | None, after: str, needed: int
) -> Iterable[finder.Found]:
    if uuids is None:
        return _load_from_cinder(caller, None, after, needed)
    uuids = [uuid for uuid in uuids if uuid > after]
    local = sorted(
        (root_disk_ids.uuid_of(server.uuid), _local_root(caller, server))
        for _, server in root_disks.find(caller, uuids)
    )
    in_cinder = _load_from_cinder(caller, uuids, after, needed)
    return heapq.merge(in_cinder, local, key=lambda pair: pair[0])


def _local_root(caller: Caller, server: Server) -> Item:
    disk = disks.local_root(server)
    return {
        **_identity(caller, disk.id),
        'Size': server.flavor.get('root_gb'),
        'SnapshotId': '',
        'AvailabilityZone': server.availability_zone,
        'State': 'in-use',
        'CreateTime': server.requested_at,
        'Attachments': [{**_use(server, disk), 'State': 'attached'}],
        'VolumeType': 'local',
        'Encrypted': False,
        'MultiAttachEnabled': False,
    }


def _identity(caller: Caller, uuid: str) -> Item:
    return {
        'VolumeId': VOLUME.ec2_id(uuid),
        'VolumeArn': arns.of(caller, VOLUME, uuid),
        'OwnerId': caller.project_id,
    }


def _use(server: Server, volume: Volume) -> Item:
    return {
        'VolumeId': VOLUME.ec2_id(volume.id),
        'InstanceId': INSTANCE.ec2_id(server.uuid),
        'Device': disks.name_of(volume),
        'AttachTime': volume.requested_at,
        'DeleteOnTermination': volume.delete_on_termination,
    }


def _uses_in_nova(
    caller: Caller, volumes: list[ApiRecord]
) -> dict[str, dict[str, Item]]:
    """Return, by volume and server, the attachments as Nova has them.

    Only Nova knows which volumes are root disks, which go with their servers, and
    which belong to a shelved server.
    """
    uuids = {
        attachment['server_id']
        for volume in volumes
        for attachment in volume['attachments']
    }
    unsure = [
        volume['id']
        for volume in volumes
        if volume['status'] not in _SETTLED or volume['multiattach']
    ]
    uuids |= describe.servers_using_volumes(caller, unsure)
    uses: dict[str, dict[str, Item]] = collections.defaultdict(dict)
    for server in describe.load_servers(caller, uuids - {None}):
        for disk in server.volumes:
            uses[disk.id][server.uuid] = _use(server, disk)
    return uses


def _attachments(volume: ApiRecord, uses: Mapping[str, Item]) -> list[Item]:
    found = []
    for record in volume['attachments']:
        attachment = {
            'VolumeId': VOLUME.ec2_id(volume['id']),
            'InstanceId': finder.optional_id(INSTANCE, record['server_id']),
            'Device': record['device'],
            **uses.get(record['server_id'], {}),
        }
        if record['attached_at']:
            attachment['AttachTime'] = timeutils.parse_isotime(record['attached_at'])
        found.append(attachment)
    listed = {attachment['server_id'] for attachment in volume['attachments']}
    found += [use for server, use in sorted(uses.items()) if server not in listed]
    is_changing = volume['status'] in ('attaching', 'detaching') and len(found) == 1
    state = volume['status'] if is_changing else 'attached'
    return [{**use, 'State': state} for use in found]


def _volumes(caller: Caller, volumes: list[ApiRecord]) -> Iterator[Item]:
    uses = _uses_in_nova(caller, volumes)
    for volume in volumes:
        attachments = _attachments(volume, uses.get(volume['id'], {}))
        yield {
            **_identity(caller, volume['id']),
            'Size': volume['size'],
            'SnapshotId': finder.optional_id(SNAPSHOT, volume['snapshot_id']),
            'SourceVolumeId': finder.optional_id(VOLUME, volume['source_volid'])
            or None,
            'AvailabilityZone': volume['availability_zone'],
            'State': states.of_volume(volume['status'], bool(attachments)),
            'CreateTime': timeutils.parse_isotime(volume['created_at']),
            'Attachments': attachments,
            'VolumeType': volume['volume_type'],
            'Encrypted': volume['encrypted'],
            'MultiAttachEnabled': volume['multiattach'],
        }


_load_from_cinder = finder.remote_loader(VOLUME, _volumes)


def _snapshots(caller: Caller, snapshots: list[ApiRecord]) -> Iterator[Item]:
    volumes = VOLUME.items(caller, {snapshot['volume_id'] for snapshot in snapshots})
    for snapshot in snapshots:
        yield snapshot_record(caller, snapshot, volumes.get(snapshot['volume_id'], {}))


def snapshot_record(caller: Caller, snapshot: ApiRecord, volume: ApiRecord) -> Item:
    return {
        'SnapshotId': SNAPSHOT.ec2_id(snapshot['id']),
        'VolumeId': VOLUME.ec2_id(snapshot['volume_id']),
        'State': states.of_snapshot(snapshot['status']),
        'StartTime': timeutils.parse_isotime(snapshot['created_at']),
        'Progress': snapshot.get('os-extended-snapshot-attributes:progress'),
        'OwnerId': caller.project_id,
        'VolumeSize': snapshot['size'],
        'Description': snapshot['description'] or '',
        'Encrypted': volume.get('encrypted'),
    }


VOLUMES = finder.Finder(
    VOLUME,
    _load_volumes,
    {
        'attachment.attach-time': Field('Attachments[].AttachTime'),
        'attachment.delete-on-termination': Field('Attachments[].DeleteOnTermination'),
        'attachment.device': Field('Attachments[].Device'),
        'attachment.instance-id': Field('Attachments[].InstanceId', INSTANCE),
        'attachment.status': Field('Attachments[].State'),
        'availability-zone': Field('AvailabilityZone'),
        'create-time': Field('CreateTime'),
        'encrypted': Field('Encrypted'),
        'multi-attach-enabled': Field('MultiAttachEnabled'),
        'size': Field('Size'),
        'snapshot-id': Field('SnapshotId', SNAPSHOT),
        'status': Field('State'),
        'volume-id': Field('VolumeId', VOLUME),
        'volume-type': Field('VolumeType'),
    },
)
SNAPSHOTS = finder.Finder(
    SNAPSHOT,
    finder.remote_loader(SNAPSHOT, _snapshots),
    {
        'description': Field('Description'),
        'encrypted': Field('Encrypted'),
        'owner-id': Field('OwnerId'),
        'progress': Field('Progress'),
        'snapshot-id': Field('SnapshotId', SNAPSHOT),
        'start-time': Field('StartTime'),
        'status': Field('State'),
        'volume-id': Field('VolumeId', VOLUME),
        'volume-size': Field('VolumeSize'),
    },
)
DESCRIBE_VOLUMES = VOLUMES.action('DescribeVolumes', 'VolumeIds', NOTHING_IS_MANAGED)
DESCRIBE_SNAPSHOTS = Action(
    'DescribeSnapshots',
    describe_snapshots,
    [policy.READ],
    [*FILTERS_AND_PAGES, 'SnapshotIds', 'OwnerIds', 'RestorableByUserIds'],
    SNAPSHOTS.dry_run,
)
