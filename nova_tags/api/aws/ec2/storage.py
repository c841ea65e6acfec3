"""DescribeVolumes, DescribeSnapshots and DescribeImages."""

from collections.abc import Sequence

from oslo_utils import timeutils

from nova_tags.api.aws.ec2 import finder
from nova_tags.api.aws.ec2.arguments import Arguments, Result
from nova_tags.api.aws.ec2.fields import Field, Item
from nova_tags.api.aws.protocols import document
from nova_tags.backends import remote
from nova_tags.model import filters, patterns
from nova_tags.resources import types
from nova_tags.resources.caller import Caller

_SNAPSHOT_STATES = {'available': 'completed', 'backing-up': 'completed'}
_IMAGE_STATES = {
    'active': 'available',
    'deactivated': 'disabled',
    'killed': 'failed',
    'pending_delete': 'deregistered',
}


def describe_volumes(caller: Caller, arguments: Arguments) -> Result:
    found, token = _VOLUMES.find(caller, arguments, 'VolumeIds')
    return {'Volumes': found, 'NextToken': token}


def describe_snapshots(caller: Caller, arguments: Arguments) -> Result:
    # Cinder cannot share a snapshot, so only its owner can restore it.
    implied = [
        _owned_by(caller, arguments[name])
        for name in ('OwnerIds', 'RestorableByUserIds')
        if name in arguments
    ]
    found, token = _SNAPSHOTS.find(caller, arguments, 'SnapshotIds', implied)
    return {'Snapshots': found, 'NextToken': token}


def describe_images(caller: Caller, arguments: Arguments) -> Result:
    implied = []
    if 'Owners' in arguments:
        implied.append(_owned_by(caller, arguments['Owners']))
    if 'ExecutableUsers' in arguments:
        publicity = {'all': 'true', 'self': 'false', caller.project_id: 'false'}
        wanted = [publicity[u] for u in arguments['ExecutableUsers'] if u in publicity]
        implied.append(filters.Filter('is-public', wanted))
    found, token = _IMAGES.find(caller, arguments, 'ImageIds', implied)
    return {'Images': found, 'NextToken': token}


def _owned_by(caller: Caller, owners: Sequence[str]) -> filters.Filter:
    project_ids = (caller.project_id if each == 'self' else each for each in owners)
    return filters.Filter('owner-id', list(map(patterns.escape, project_ids)))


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
    volume_id = types.VOLUME.ec2_id(volume['id'])
    return {
        'VolumeId': volume_id,
        'Size': volume['size'],
        'SnapshotId': finder.optional_id(types.SNAPSHOT, volume['snapshot_id']),
        'AvailabilityZone': volume['availability_zone'],
        'State': _volume_state(volume),
        'CreateTime': timeutils.parse_isotime(volume['created_at']),
        'Attachments': [
            {
                'VolumeId': volume_id,
                'InstanceId': finder.optional_id(types.INSTANCE, each['server_id']),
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
        'SnapshotId': types.SNAPSHOT.ec2_id(snapshot['id']),
        'VolumeId': types.VOLUME.ec2_id(snapshot['volume_id']),
        'State': 'error'
        if 'error' in status
        else _SNAPSHOT_STATES.get(status, 'pending'),
        'StartTime': timeutils.parse_isotime(snapshot['created_at']),
        'Progress': snapshot.get('os-extended-snapshot-attributes:progress'),
        'OwnerId': caller.project_id,
        'VolumeSize': snapshot['size'],
        'Description': snapshot['description'] or '',
    }


def _image(caller: Caller, image: remote.Item) -> Item:
    return {
        'ImageId': types.IMAGE.ec2_id(image['id']),
        'State': _IMAGE_STATES.get(image['status'], 'pending'),
        'OwnerId': image['owner'],
        'CreationDate': document.as_text(timeutils.parse_isotime(image['created_at'])),
        'Public': image['visibility'] in types.OPEN_VISIBILITIES,
        'Architecture': image.get('architecture'),
        'ImageType': 'machine',
        'Name': image['name'],
        'Description': image.get('description'),
    }


_VOLUMES = finder.Finder(
    types.VOLUME,
    finder.remote_loader(types.VOLUME, _volume),
    {
        'attachment.device': Field('Attachments[].Device'),
        'attachment.instance-id': Field('Attachments[].InstanceId', types.INSTANCE),
        'attachment.status': Field('Attachments[].State'),
        'availability-zone': Field('AvailabilityZone'),
        'create-time': Field('CreateTime'),
        'encrypted': Field('Encrypted'),
        'size': Field('Size'),
        'snapshot-id': Field('SnapshotId', types.SNAPSHOT),
        'status': Field('State'),
        'volume-id': Field('VolumeId', types.VOLUME),
        'volume-type': Field('VolumeType'),
    },
)
_SNAPSHOTS = finder.Finder(
    types.SNAPSHOT,
    finder.remote_loader(types.SNAPSHOT, _snapshot),
    {
        'description': Field('Description'),
        'owner-id': Field('OwnerId'),
        'snapshot-id': Field('SnapshotId', types.SNAPSHOT),
        'start-time': Field('StartTime'),
        'status': Field('State'),
        'volume-id': Field('VolumeId', types.VOLUME),
        'volume-size': Field('VolumeSize'),
    },
)
_IMAGES = finder.Finder(
    types.IMAGE,
    finder.remote_loader(types.IMAGE, _image),
    {
        'architecture': Field('Architecture'),
        'creation-date': Field('CreationDate'),
        'description': Field('Description'),
        'image-id': Field('ImageId', types.IMAGE),
        'image-type': Field('ImageType'),
        'is-public': Field('Public'),
        'name': Field('Name'),
        'owner-id': Field('OwnerId'),
        'state': Field('State'),
    },
)
