"""CreateSnapshot, CreateSnapshots and DeleteSnapshot."""

from collections.abc import Callable

from nova_tags.api.aws.action import Arguments, Result, opt_in
from nova_tags.api.aws.ec2 import instances, volumes
from nova_tags.api.aws.ec2.arguments import given_tags, require, require_as_is
from nova_tags.api.aws.ec2.fields import Item
from nova_tags.backends import nova
from nova_tags.model import errors
from nova_tags.resources import lookup
from nova_tags.resources.caller import Caller
from nova_tags.resources.cinder import SNAPSHOT
from nova_tags.service import Service
from nova_tags.service.actions import snapshots


def create_snapshot(
    service: Service, caller: Caller, arguments: Arguments
) -> Callable[[], Result]:
    require(arguments, 'VolumeId')
    sources = volumes.VOLUMES.references([arguments['VolumeId']])
    create = _creation(service, caller, arguments, sources)
    return lambda: create()[0]


def create_snapshots(
    service: Service, caller: Caller, arguments: Arguments
) -> Callable[[], Result]:
    require(arguments, 'InstanceSpecification')
    require(wanted := arguments['InstanceSpecification'], 'InstanceId')
    require_as_is(arguments, {'CopyTagsFromSource': 'volume'})
    sources = snapshots.volumes_of_server(
        caller,
        instances.INSTANCES.references([wanted['InstanceId']])[0],
        without_root=wanted.get('ExcludeBootVolume', False),
        without=volumes.VOLUMES.references(wanted.get('ExcludeDataVolumeIds', [])),
    )
    create = _creation(service, caller, arguments, sources)
    return lambda: {'Snapshots': create()}


def _creation(
    service: Service,
    caller: Caller,
    arguments: Arguments,
    sources: list[lookup.Reference],
) -> Callable[[], list[Item]]:
    specifications = arguments.get('TagSpecifications', [])
    if any(each.get('ResourceType') != SNAPSHOT.name for each in specifications):
        raise errors.InvalidInput("A TagSpecification's ResourceType must be snapshot")
    creation = snapshots.Creation(
        service.snapshot_tags,
        caller,
        sources,
        arguments.get('Description', ''),
        given_tags(tag for each in specifications for tag in each.get('Tags', [])),
        copies_tags='CopyTagsFromSource' in arguments,
    )
    return lambda: [
        {
            **volumes.snapshot_record(caller, made.snapshot, made.volume),
            'Tags': [{'Key': key, 'Value': value} for key, value in made.tags.items()],
        }
        for made in creation.carry_out()
    ]


def delete_snapshot(
    service: Service, caller: Caller, arguments: Arguments
) -> Callable[[], Result]:
    require(arguments, 'SnapshotId')
    (reference,) = volumes.SNAPSHOTS.references([arguments['SnapshotId']])
    deletion = snapshots.Deletion(caller, reference)

    def act() -> Result:
        deletion.carry_out()
        return {}

    return act


_COMMON = ('Description', 'TagSpecifications')
ACTIONS = [
    opt_in('CreateSnapshot', create_snapshot, [], ['VolumeId', *_COMMON]),
    opt_in(
        'CreateSnapshots',
        create_snapshots,
        [nova.SHOW_SERVER],
        ['InstanceSpecification', 'CopyTagsFromSource', *_COMMON],
    ),
    opt_in('DeleteSnapshot', delete_snapshot, [], ['SnapshotId']),
]
