"""DescribeVolumes and DescribeSnapshots."""

from oslo_utils import timeutils

from nova_tags import policy
from nova_tags.api.aws.action import Action, Arguments, Result
from nova_tags.api.aws.ec2 import finder
from nova_tags.api.aws.ec2.arguments import (
    FILTERS_AND_PAGES,
    NOTHING_IS_MANAGED,
    owned_by,
)
from nova_tags.api.aws.ec2.fields import Field, Item
from nova_tags.backends import remote
from nova_tags.resources.caller import Caller
from nova_tags.resources.cinder import SNAPSHOT, VOLUME
from nova_tags.resources.servers import INSTANCE
from nova_tags.service import Service

_SNAPSHOT_STATES = {'available': 'completed', 'backing-up': 'completed'}


def describe_volumes(service: Service, caller: Caller, arguments: Arguments) -> Result:
    found, token = _VOLUMES.find(service, caller, arguments, 'VolumeIds')
    return {'Volumes': found, 'NextToken': token}


def describe_snapshots(
    service: Service, caller: Caller, arguments: Arguments
) -> Result:
    # Cinder cannot share a snapshot, so only its owner can restore it.
    implied = [
        owned_by(caller, arguments[name])
        for name in ('OwnerIds', 'RestorableByUserIds')
        if name in arguments
    ]
    found, token = _SNAPSHOTS.find(service, caller, arguments, 'SnapshotIds', implied)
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


def _volume(caller: Caller, volume: remote.Item) -> Item:
    volume_id = VOLUME.ec2_id(volume['id'])
    return {
        'VolumeId': volume_id,
        'Size': volume['size'],
        'SnapshotId': finder.optional_id(SNAPSHOT, volume['snapshot_id']),
        'AvailabilityZone': volume['availability_zone'],
        'State': _volume_state(volume),
        'CreateTime': timeutils.parse_isotime(volume['created_at']),
        'Attachments': [
            {
                'VolumeId': volume_id,
                'InstanceId': finder.optional_id(INSTANCE, each['server_id']),
                'Device': each['device'],
                'State': 'attached',
            }
            for each in volume['attachments']
        ],
        'VolumeType': volume['volume_type'],
        'Encrypted': volume['encrypted'],
        'MultiAttachEnabled': volume['multiattach'],
    }


def _snapshot(caller: Caller, snapshot: remote.Item) -> Item:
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
    }


_VOLUMES = finder.Finder(
    VOLUME,
    finder.remote_loader(VOLUME, _volume),
    {
        'attachment.device': Field('Attachments[].Device'),
        'attachment.instance-id': Field('Attachments[].InstanceId', INSTANCE),
        'attachment.status': Field('Attachments[].State'),
        'availability-zone': Field('AvailabilityZone'),
        'create-time': Field('CreateTime'),
        'encrypted': Field('Encrypted'),
        'size': Field('Size'),
        'snapshot-id': Field('SnapshotId', SNAPSHOT),
        'status': Field('State'),
        'volume-id': Field('VolumeId', VOLUME),
        'volume-type': Field('VolumeType'),
    },
)
_SNAPSHOTS = finder.Finder(
    SNAPSHOT,
    finder.remote_loader(SNAPSHOT, _snapshot),
    {
        'description': Field('Description'),
        'owner-id': Field('OwnerId'),
        'snapshot-id': Field('SnapshotId', SNAPSHOT),
        'start-time': Field('StartTime'),
        'status': Field('State'),
        'volume-id': Field('VolumeId', VOLUME),
        'volume-size': Field('VolumeSize'),
    },
)
DESCRIBE_VOLUMES = Action(
    'DescribeVolumes',
    describe_volumes,
    [policy.READ],
    [*FILTERS_AND_PAGES, 'VolumeIds', NOTHING_IS_MANAGED],
    VOLUME.require_listing,
)
DESCRIBE_SNAPSHOTS = Action(
    'DescribeSnapshots',
    describe_snapshots,
    [policy.READ],
    [*FILTERS_AND_PAGES, 'SnapshotIds', 'OwnerIds', 'RestorableByUserIds'],
    SNAPSHOT.require_listing,
)
