"""The actions that change more than tags, checked in Nova and Cinder."""

import json
import re

import botocore
import pytest

from nova_tags import conf
from nova_tags.sandbox import clients
from tests.support import clones, faults, servers
from tests.support.cloud import (
    aws_filters,
    aws_tags,
    ec2_error,
    ec2_id,
    unique,
    wait_for,
)


def ids(*uuids):
    return {'InstanceIds': [ec2_id(each) for each in uuids]}


def wait(user, waiter, **named):
    patience = {'Delay': 1, 'MaxAttempts': 90}
    user.ec2.get_waiter(waiter).wait(**named, WaiterConfig=patience)


def moves(changes):
    return [(c['PreviousState']['Name'], c['CurrentState']['Name']) for c in changes]


def refusal(call, **arguments):
    """Return the code that a call is refused with, which DryRun must foresee."""
    dry, real = (ec2_error(call, DryRun=d, **arguments) for d in (True, False))
    assert dry == real
    return real[1]


def create_servers(user, count):
    made = [user.create_server(wait=False) for _ in range(count)]
    for each in made:
        user.wait_for_server(each)
    return made


def snapshots(user):
    found = user.sdk.block_storage.snapshots()
    return {each.id: each for each in found if each.status != 'deleting'}


def born_with(tags):
    return {'TagSpecifications': [{'ResourceType': 'snapshot', 'Tags': aws_tags(tags)}]}


def test_a_servers_life_and_its_waiters(sandbox, project):
    ec2, server = project.ec2, project.create_server({'env': 'dev'}, networked=True)
    named = ids(server)
    twice = ids(server, server)
    assert moves(ec2.stop_instances(**twice, Force=False)['StoppingInstances']) == [
        ('running', 'stopping')
    ]
    wait(project, 'instance_stopped', **named)
    assert project.server(server)['status'] == 'SHUTOFF'
    assert moves(ec2.stop_instances(**named)['StoppingInstances']) == [('stopped',) * 2]
    assert refusal(ec2.reboot_instances, **named) == 'IncorrectState'
    ec2.start_instances(**named)
    wait(project, 'instance_running', **named)
    assert moves(ec2.start_instances(**named)['StartingInstances']) == [
        ('running',) * 2
    ]
    ec2.reboot_instances(**named)
    wait_for(lambda: not project.server(server)['OS-EXT-STS:task_state'])
    assert project.server_actions(server) == ['stop', 'start', 'reboot']
    logged = project.sdk.compute.server_actions(server)
    assert {each.user_id for each in logged} == {project.sdk.current_user_id}

    assert moves(ec2.terminate_instances(**named)['TerminatingInstances']) == [
        ('running', 'shutting-down')
    ]
    wait(project, 'instance_terminated', **named)
    wait_for(lambda: not project.server(server))
    assert moves(ec2.terminate_instances(**named)['TerminatingInstances']) == [
        ('terminated',) * 2
    ]
    assert refusal(ec2.start_instances, **named) == 'IncorrectInstanceState'
    by_filter = ec2.describe_instances(Filters=aws_filters({'instance-id': server}))
    (ended,) = by_filter['Reservations'][0]['Instances']
    assert ended['State'] == {'Code': 48, 'Name': 'terminated'}
    assert ended['NetworkInterfaces'] == ended['BlockDeviceMappings'] == []
    for filters in ({}, {'tag:env': 'dev'}):
        assert not ec2.describe_instances(Filters=aws_filters(filters))['Reservations']
    stranger = project.cloud.admin.ec2
    assert ec2_error(stranger.describe_instances, **named)[1].endswith('.NotFound')
    long_ago = {'deleted_at': '2020-01-01 00:00:00.000000'}
    faults.change_row(sandbox, 'nova', 'instances', {'uuid': server}, **long_ago)
    assert ec2_error(ec2.describe_instances, **named)[1].endswith('.NotFound')


def test_a_server_that_is_terminated_at_once_ends_the_waiter(project):
    named = ids(project.create_server(wait=False))
    project.ec2.terminate_instances(**named)
    wait(project, 'instance_terminated', **named)


def test_a_build_that_overwrites_its_delete_is_still_shutting_down(sandbox, project):
    (server,) = clones.clone(
        sandbox, project.create_server(), 1, queued_for_delete=True
    )
    building = {'vm_state': 'building', 'task_state': 'spawning'}
    faults.change_row(sandbox, 'nova', 'instances', {'uuid': server}, **building)
    (found,) = project.ec2.describe_instances(**ids(server))['Reservations']
    assert found['Instances'][0]['State']['Name'] == 'shutting-down'


def test_paused_suspended_and_shelved_servers_start(project):
    made, nova = create_servers(project, 3), project.sdk.compute
    ways = {
        'PAUSED': nova.pause_server,
        'SUSPENDED': nova.suspend_server,
        'SHELVED_OFFLOADED': nova.shelve_server,
    }
    for server, way in zip(made, ways.values(), strict=True):
        way(server)
    for server, status in zip(made, ways, strict=True):
        project.wait_for_server(server, status)
    wait_for(lambda: not project.server(made[2])['OS-EXT-STS:task_state'])
    assert refusal(project.ec2.reboot_instances, **ids(made[0])) == 'IncorrectState'
    started = project.ec2.start_instances(**ids(*made))['StartingInstances']
    assert moves(started) == [('stopped', 'pending')] * 3
    wait(project, 'instance_running', **ids(*made))
    assert [project.server(each)['status'] for each in made] == ['ACTIVE'] * 3


def test_all_are_checked_first_and_a_late_failure_says_what_was_done(sandbox, project):
    first, second, third = create_servers(project, 3)
    ec2, everything = project.ec2, ids(first, second, third)
    stop, terminate = ec2.stop_instances, ec2.terminate_instances

    def set_second(**values):
        faults.change_row(sandbox, 'nova', 'instances', {'uuid': second}, **values)

    for call in (stop, terminate):
        assert refusal(call, **ids(first, '0' * 32)) == 'InvalidInstanceID.NotFound'
        assert refusal(call, InstanceIds=[first, '']) == 'InvalidInstanceID.Malformed'
        assert refusal(call, InstanceIds=[]) == 'MissingParameter'
    for way in ('Force', 'Hibernate'):
        assert refusal(stop, **everything, **{way: True}) == 'UnsupportedOperation'
    # An older botocore cannot send it.
    if 'Force' in ec2.meta.service_model.shape_for('TerminateInstancesRequest').members:
        assert refusal(terminate, **everything, Force=True) == 'UnsupportedOperation'
    project.sdk.compute.lock_server(second)
    for call in (stop, terminate, ec2.reboot_instances):
        assert refusal(call, **everything) == 'OperationNotPermitted'
    as_admin = project.colleague('admin').ec2.stop_instances
    assert ec2_error(as_admin, **everything, DryRun=True)[1] == 'DryRunOperation'
    project.sdk.compute.unlock_server(second)
    set_second(task_state='image_uploading')
    _, code, message = ec2_error(stop, **everything)
    assert code == 'IncorrectInstanceState'
    assert re.findall("'(.*?)'", message) == [ec2_id(second)]
    assert project.server_actions(first) == []

    # Nova refuses this one, for a reason that we do not look for.
    set_second(task_state=None, launched_at=None)
    assert ec2_error(stop, **ids(second, first))[1] == 'IncorrectInstanceState'
    status, code, message = ec2_error(stop, **everything)
    assert (status, code) == (400, 'PartlyDone')
    assert message.startswith(
        f'Done: {ec2_id(first)}. Not tried: {ec2_id(third)}. Failed at {ec2_id(second)}'
    )
    assert [project.server_actions(each) for each in (first, third)] == [['stop'], []]


def test_a_snapshot_is_born_with_its_tags_or_not_at_all(sandbox, project):
    ec2, volume = project.ec2, project.create_volume()
    create, source = ec2.create_snapshot, {'VolumeId': ec2_id(volume, 'volume')}
    for code, arguments in [
        ('InvalidParameterValue', born_with({'aws:k': ''})),
        ('InvalidParameterValue', {'Description': 'x' * 256}),
        ('InvalidParameterValue', {'TagSpecifications': [{'ResourceType': 'volume'}]}),
        ('TagLimitExceeded', born_with({str(n): '' for n in range(51)})),
        ('UnsupportedOperation', {'OutpostArn': 'arn:'}),
    ]:
        assert refusal(create, **source, **arguments) == code
    with faults.key_failing(sandbox, key := unique()):
        assert ec2_error(create, **source, **born_with({key: ''}))[1] == 'Unavailable'
    keys = {'backup': {'required': True}, 'by': {'required': True, 'default': 'me'}}
    project.colleague('manager').tags.set_policy(
        unique(), {'mode': 'enforce', 'resource_types': ['snapshot'], 'keys': keys}
    )
    assert refusal(create, **source) == 'TagPolicyViolation'
    assert snapshots(project) == {}

    made = create(**source, Description='nightly', **born_with({'backup': '東京'}))
    wait(project, 'snapshot_completed', SnapshotIds=[made['SnapshotId']])
    (found,) = snapshots(project).values()
    assert (found.volume_id, found.description) == (volume, 'nightly')
    tags = {'backup': '東京', 'by': 'me'}
    assert project.tags.get('snapshot', found.id) == tags
    assert {each['Key']: each['Value'] for each in made['Tags']} == tags

    delete, named = ec2.delete_snapshot, {'SnapshotId': made['SnapshotId']}
    image = project.create_image(
        block_device_mapping=json.dumps([{'snapshot_id': found.id}]), os_hidden=True
    )
    assert refusal(delete, **named) == 'InvalidSnapshot.InUse'
    project.sdk.image.delete_image(image)
    delete(**named)
    assert snapshots(project) == {}
    assert refusal(delete, **named) == 'InvalidSnapshot.NotFound'


def test_the_volumes_of_a_server_within_the_quota(cloud, project):
    ec2, cinder = project.ec2, project.sdk.block_storage
    root, data = project.create_volume(), project.create_volume()
    server = project.create_server_on(root)
    project.sdk.compute.create_volume_attachment(server, data)
    wait_for(lambda: cinder.get_volume(data).status == 'in-use')
    project.with_service_token().update('volume', root, {'k': 'root', 'aws:k': ''})
    (found,) = ec2.describe_instances()['Reservations'][0]['Instances']
    devices = {
        d['Ebs']['VolumeId']: d['DeviceName'] for d in found['BlockDeviceMappings']
    }
    assert devices[ec2_id(root, 'volume')] == found['RootDeviceName'] == '/dev/sda1'
    described = ec2.describe_volumes()['Volumes']
    assert {v['VolumeId']: v['Attachments'][0]['Device'] for v in described} == devices

    def of_server(**more):
        return {'InstanceSpecification': {'InstanceId': ec2_id(server), **more}}

    def set_quota(**limits):
        path = f'/os-quota-sets/{project.project_id}'
        cloud.admin.sdk.block_storage.put(
            path, json={'quota_set': limits}, raise_exc=True
        )

    made = ec2.create_snapshots(
        **of_server(), CopyTagsFromSource='volume', **born_with({'set': '1'})
    )['Snapshots']
    assert [each['VolumeId'] for each in made] == list(devices)
    assert {
        each.volume_id: project.tags.get('snapshot', uuid)
        for uuid, each in snapshots(project).items()
    } == {root: {'k': 'root', 'set': '1'}, data: {'set': '1'}}
    (only,) = ec2.create_snapshots(**of_server(ExcludeBootVolume=True))['Snapshots']
    assert only['VolumeId'] == ec2_id(data, 'volume')
    for excluded in [root], [data]:
        nothing = of_server(ExcludeBootVolume=True, ExcludeDataVolumeIds=excluded)
        assert refusal(ec2.create_snapshots, **nothing) == 'InvalidParameterValue'

    set_quota(snapshots=4)
    assert refusal(ec2.create_snapshots, **of_server()) == 'SnapshotLimitExceeded'
    # Two volumes and three snapshots leave room for one more.
    set_quota(snapshots=-1, gigabytes=6)
    _, code, message = ec2_error(ec2.create_snapshots, **of_server())
    assert code == 'PartlyDone'
    assert message.startswith(f'Done: {ec2_id(root, "volume")} as snap-')
    assert ec2_error(ec2.create_snapshot, VolumeId=data)[1] == 'SnapshotLimitExceeded'
    assert len(snapshots(project)) == 4


@pytest.fixture
def nova_without_actions(sandbox, monkeypatch, tmp_path):
    monkeypatch.setenv('OS_EC2_TAGS__ALLOWED_ACTIONS', 'DescribeTags')
    with servers.own_nova(sandbox, 'counting_nova', tmp_path) as url:
        yield f'{url}/services/Cloud'


def test_who_may_act(cloud, project, stranger, nova_without_actions):
    volume = project.create_volume()
    snapshot, server = project.create_snapshot(volume), project.create_server_on(volume)
    arguments = {
        **{name: ids(server) for name in conf.OPT_IN_ACTIONS if 'Instances' in name},
        'CreateSnapshot': {'VolumeId': ec2_id(volume, 'volume')},
        'CreateSnapshots': {'InstanceSpecification': {'InstanceId': ec2_id(server)}},
        'DeleteSnapshot': {'SnapshotId': ec2_id(snapshot, 'snapshot')},
    }
    refused = [
        (clients.ec2(nova_without_actions, project.keys), 'UnauthorizedOperation'),
        (project.colleague('reader').ec2, 'UnauthorizedOperation'),
        *((each.ec2, '.NotFound') for each in (stranger, cloud.admin, cloud.service)),
    ]
    allowed = [project, project.colleague('manager'), project.colleague('admin')]
    for action in conf.OPT_IN_ACTIONS:
        name, given = botocore.xform_name(action), arguments[action]
        for ec2, code in refused:
            assert refusal(getattr(ec2, name), **given).endswith(code), action
        assert 'allowed_actions' in ec2_error(getattr(refused[0][0], name), **given)[2]
        for user in allowed:
            answer = ec2_error(getattr(user.ec2, name), **given, DryRun=True)
            assert answer[1] == 'DryRunOperation', action
    assert project.server_actions(server) == []
    assert list(snapshots(project)) == [snapshot]
