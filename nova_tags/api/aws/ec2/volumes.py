"""DescribeVolumes and DescribeSnapshots."""

from collections.abc import Iterator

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
from nova_tags.backends import remote, servers
from nova_tags.resources.caller import Caller
from nova_tags.resources.cinder import SNAPSHOT, VOLUME
from nova_tags.resources.servers import INSTANCE
from nova_tags.service import Service

_SNAPSHOT_STATES = {'available': 'completed', 'backing-up': 'completed'}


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


def _volume_state(volume: remote.Item) -> str:
    status = volume['status']
    if status.startswith('error'):
        return 'error'
    if status in ('creating', 'downloading'):
        return 'creating'
    if status == 'deleting':
        return 'deleting'
    return 'in-use' if volume['attachments'] else 'available'


def _volumes(caller: Caller, volumes: list[remote.Item]) -> Iterator[Item]:
    attached = {each['server_id'] for v in volumes for each in v['attachments']} - {
        None
    }
    # Only Nova knows which volumes are root disks, and which go with their servers.
    uses = {
        (server.uuid, each.id): {
            'Device': disks.name_of(each),
            'DeleteOnTermination': each.delete_on_termination,
        }
        for server in servers.load_many(caller.project_id, attached)
        for each in server.volumes
    }
    for volume in volumes:
        volume_id = VOLUME.ec2_id(volume['id'])
        yield {
            'VolumeId': volume_id,
            'VolumeArn': arns.of(caller, VOLUME, volume['id']),
            'OwnerId': caller.project_id,
            'Size': volume['size'],
            'SnapshotId': finder.optional_id(SNAPSHOT, volume['snapshot_id']),
            'SourceVolumeId': finder.optional_id(VOLUME, volume['source_volid'])
            or None,
            'AvailabilityZone': volume['availability_zone'],
            'State': _volume_state(volume),
            'CreateTime': timeutils.parse_isotime(volume['created_at']),
            'Attachments': [
                {
                    'VolumeId': volume_id,
                    'InstanceId': finder.optional_id(INSTANCE, each['server_id']),
                    'Device': each['device'],
                    'State': 'attached',
                    'AttachTime': each['attached_at']
                    and timeutils.parse_isotime(each['attached_at']),
                    **uses.get((each['server_id'], volume['id']), {}),
                }
                for each in volume['attachments']
            ],
            'VolumeType': volume['volume_type'],
            'Encrypted': volume['encrypted'],
            'MultiAttachEnabled': volume['multiattach'],
        }


def _snapshots(caller: Caller, snapshots: list[remote.Item]) -> Iterator[Item]:
    volumes = VOLUME.items(caller, {each['volume_id'] for each in snapshots})
    for each in snapshots:
        yield snapshot_record(caller, each, volumes.get(each['volume_id'], {}))


def snapshot_record(caller: Caller, snapshot: remote.Item, volume: remote.Item) -> Item:
    status = snapshot['status']
    return {
        'SnapshotId': SNAPSHOT.ec2_id(snapshot['id']),
        'VolumeId': VOLUME.ec2_id(snapshot['volume_id']),
        'State': 'error'
        if 'error' in status
        else _SNAPSHOT_STATES.get(status, 'pending'),
        'StartTime': timeutils.parse_isotime(snapshot['created_at']),
        'Progress': snapshot.get('os-extended-snapshot-attributes:progress'),
        'OwnerId': caller.project_id,
        'VolumeSize': snapshot['size'],
        'Description': snapshot['description'] or '',
        'Encrypted': volume.get('encrypted'),
    }


VOLUMES = finder.Finder(
    VOLUME,
    finder.remote_loader(VOLUME, _volumes),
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
    has_blank_ids=True,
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
    SNAPSHOTS.rehearse,
)
