"""DescribeImages."""

import dataclasses
import functools
from collections.abc import Iterator
from typing import Any

from oslo_utils import timeutils

from nova_tags import policy
from nova_tags.api.aws import values
from nova_tags.api.aws.action import Action, Arguments, Result
from nova_tags.api.aws.ec2 import fields, finder, guest_os
from nova_tags.api.aws.ec2.arguments import FILTERS_AND_PAGES, given_filters, owned_by
from nova_tags.api.aws.ec2.fields import Field, Item
from nova_tags.model import errors, filters
from nova_tags.model.records import ApiRecord
from nova_tags.providers import rest
from nova_tags.providers.caller import Caller
from nova_tags.providers.cinder import SNAPSHOT
from nova_tags.providers.glance import IMAGE, OPEN_VISIBILITIES, volumes_of
from nova_tags.providers.nova import INSTANCE
from nova_tags.service import Service

_IMAGE_STATES = {
    'active': 'available',
    'deactivated': 'disabled',
    'killed': 'failed',
    'pending_delete': 'deregistered',
}
_IMAGE_TYPES = {'aki': 'kernel', 'ari': 'ramdisk'}
_ENABLED_STATES = sorted({*_IMAGE_STATES.values(), 'pending'} - {'disabled'})
# Each costs a call to Glance.
_MAX_OWNERS = 50


def describe_images(service: Service, caller: Caller, arguments: Arguments) -> Result:
    implied = []
    if 'Owners' in arguments:
        implied.append(owned_by(caller, arguments['Owners']))
    if 'ExecutableUsers' in arguments:
        publicity = {'all': 'true', 'self': 'false', caller.project_id: 'false'}
        wanted = [
            publicity[user]
            for user in arguments['ExecutableUsers']
            if user in publicity
        ]
        implied.append(filters.Filter('is-public', wanted))
    if not arguments.get('IncludeDisabled') and 'ImageIds' not in arguments:
        implied.append(filters.Filter('state', _ENABLED_STATES))
    everything = functools.partial(_listed, owners=_owners(arguments))
    images = dataclasses.replace(
        IMAGES, load=finder.remote_loader(IMAGE, _images, everything)
    )
    found, token = images.find(service, caller, arguments, 'ImageIds', implied)
    return {'Images': found, 'NextToken': token}


def _owners(arguments: Arguments) -> list[str]:
    by_filter = [
        given.values for given in given_filters(arguments) if given.name == 'owner-id'
    ]
    return sorted(set(arguments.get('Owners', [])).union(*by_filter) - {'self'})


def _listed(caller: Caller, owners: list[str]) -> list[rest.Found]:
    """List as Glance does. Naming an owner adds what that project offers."""
    visible = [
        query for query in IMAGE.project_queries(caller) if not query['os_hidden']
    ]
    found = {record.resource.id: record for record in IMAGE.query(caller, visible)}
    if len(owners) > _MAX_OWNERS:
        raise errors.InvalidInput(f'A request can name at most {_MAX_OWNERS} owners')
    theirs = [{**IMAGE.all_projects_queries[0], 'owner': owner} for owner in owners]
    for record in IMAGE.query(caller, theirs, in_project_list=False):
        found.setdefault(record.resource.id, record)
    return list(found.values())


def _images(caller: Caller, images: list[ApiRecord]) -> Iterator[Item]:
    for image in images:
        devices = volumes_of(image)
        is_on_volume = any(str(device.get('boot_index')) == '0' for device in devices)
        yield {
            'ImageId': IMAGE.ec2_id(image['id']),
            'State': _IMAGE_STATES.get(image['status'], 'pending'),
            'OwnerId': image['owner'],
            'CreationDate': values.as_text(
                timeutils.parse_isotime(image['created_at'])
            ),
            'Public': image['visibility'] in OPEN_VISIBILITIES,
            'Architecture': image.get('architecture') or image.get('hw_architecture'),
            'ImageType': _IMAGE_TYPES.get(image['disk_format'], 'machine'),
            'Name': image['name'],
            'Description': image.get('description'),
            'BlockDeviceMappings': list(map(_mapping, devices)),
            'RootDeviceType': 'ebs' if is_on_volume else 'instance-store',
            'RootDeviceName': image.get('root_device_name'),
            'VirtualizationType': guest_os.virtualization_type(
                image.get('hw_vm_mode') or image.get('vm_mode')
            ),
            'BootMode': guest_os.boot_mode(image.get('hw_firmware_type')),
            'Platform': guest_os.platform(image.get('os_type')),
            'TpmSupport': 'v2.0' if image.get('hw_tpm_version') == '2.0' else None,
            'KernelId': finder.optional_id(IMAGE, image.get('kernel_id')) or None,
            'RamdiskId': finder.optional_id(IMAGE, image.get('ramdisk_id')) or None,
            'SourceInstanceId': finder.optional_id(INSTANCE, image.get('instance_uuid'))
            or None,
            'SourceImageId': finder.optional_id(IMAGE, image.get('base_image_ref'))
            or None,
            'DeregistrationProtection': 'enabled-without-cooldown'
            if image['protected']
            else 'disabled',
            'ProductCodes': [],
        }


def _mapping(device: Item) -> Item:
    def typed(name: str, kind: type) -> Any:
        return device[name] if type(device.get(name)) is kind else None

    return {
        'DeviceName': typed('device_name', str),
        'Ebs': {
            'SnapshotId': finder.optional_id(SNAPSHOT, typed('snapshot_id', str))
            or None,
            'VolumeSize': typed('volume_size', int),
            'VolumeType': typed('volume_type', str),
            'DeleteOnTermination': typed('delete_on_termination', bool),
        },
    }


_FIELDS = {
    'architecture': Field('Architecture'),
    **fields.within(
        'block-device-mapping.',
        'BlockDeviceMappings[].',
        {
            'delete-on-termination': Field('Ebs.DeleteOnTermination'),
            'device-name': Field('DeviceName'),
            'snapshot-id': Field('Ebs.SnapshotId', SNAPSHOT),
            'volume-size': Field('Ebs.VolumeSize'),
            'volume-type': Field('Ebs.VolumeType'),
        },
    ),
    'boot-mode': Field('BootMode'),
    'creation-date': Field('CreationDate'),
    'description': Field('Description'),
    'image-id': Field('ImageId', IMAGE),
    'image-type': Field('ImageType'),
    'is-public': Field('Public'),
    'kernel-id': Field('KernelId', IMAGE),
    'name': Field('Name'),
    'owner-id': Field('OwnerId'),
    'platform': Field('Platform'),
    'ramdisk-id': Field('RamdiskId', IMAGE),
    'root-device-name': Field('RootDeviceName'),
    'root-device-type': Field('RootDeviceType'),
    'source-image-id': Field('SourceImageId', IMAGE),
    'source-instance-id': Field('SourceInstanceId', INSTANCE),
    'state': Field('State'),
    'virtualization-type': Field('VirtualizationType'),
}
IMAGES = finder.Finder(IMAGE, finder.remote_loader(IMAGE, _images), _FIELDS)
DESCRIBE_IMAGES = Action(
    'DescribeImages',
    describe_images,
    [policy.READ],
    [
        *FILTERS_AND_PAGES,
        'ImageIds',
        'Owners',
        'ExecutableUsers',
        'IncludeDisabled',
        # No image is deprecated, so the answer is right either way.
        'IncludeDeprecated',
    ],
    IMAGES.dry_run,
)
