"""CreateSnapshot, CreateSnapshots and DeleteSnapshot."""

from collections.abc import Callable

from nova_tags.api.aws.action import Arguments, Result, opt_in
from nova_tags.api.aws.ec2 import instances, volumes
from nova_tags.api.aws.ec2.arguments import given_tags, require, require_as_is
from nova_tags.api.aws.ec2.fields import Item
from nova_tags.model import errors, nova_rules
from nova_tags.providers import lookup
from nova_tags.providers.caller import Caller
from nova_tags.providers.cinder import SNAPSHOT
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
    if any(
        specification.get('ResourceType') != SNAPSHOT.name
        for specification in specifications
    ):
        raise errors.InvalidInput("A TagSpecification's ResourceType must be snapshot")
    creation = snapshots.SnapshotCreation(
        service.snapshot_tags,
        caller,
        sources,
        arguments.get('Description', ''),
        given_tags(
            tag
            for specification in specifications
            for tag in specification.get('Tags', [])
        ),
        copies_tags='CopyTagsFromSource' in arguments,
    )
    return lambda: [
        {
            **volumes.snapshot_record(caller, made.snapshot, made.volume),
            'Tags': [{'Key': key, 'Value': value} for key, value in made.tags.items()],
        }
        for made in creation.execute()
    ]


def delete_snapshot(
    service: Service, caller: Caller, arguments: Arguments
) -> Callable[[], Result]:
    require(arguments, 'SnapshotId')
    (reference,) = volumes.SNAPSHOTS.references([arguments['SnapshotId']])
    deletion = snapshots.SnapshotDeletion(service.guards, caller, reference)

    def act() -> Result:
        deletion.execute()
        return {}

    return act


_COMMON = ('Description', 'TagSpecifications')
ACTIONS = [
    opt_in('CreateSnapshot', create_snapshot, [], ['VolumeId', *_COMMON]),
    opt_in(
        'CreateSnapshots',
        create_snapshots,
        [nova_rules.SHOW_SERVER],
        ['InstanceSpecification', 'CopyTagsFromSource', *_COMMON],
    ),
    opt_in('DeleteSnapshot', delete_snapshot, [], ['SnapshotId']),
]
