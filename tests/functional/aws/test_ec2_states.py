"""States, times and disks, after what a real cloud does to its servers."""

import datetime
import re

import pytest

from tests.support import clones, faults
from tests.support.cloud import aws_filters, aws_tags, ec2_error, ec2_id, wait_for

LONG_AGO = '2020-01-01 00:00:00.000000'


def described(user, server):
    (found,) = user.ec2.describe_instances(InstanceIds=[server])['Reservations']
    return found['Instances'][0]


def settle(user, server, status):
    def is_settled():
        found = user.server(server)
        return (found['status'], found['OS-EXT-STS:task_state']) == (status, None)

    wait_for(is_settled)


def move_past_back(sandbox, server):
    faults.change_row(
        sandbox, 'nova', 'instances', {'uuid': server}, launched_at=LONG_AGO
    )
    with clones.nova_database(sandbox, 'main') as cell:
        cell.execute(
            'UPDATE instance_actions SET start_time = ? WHERE instance_uuid = ?',
            [LONG_AGO, server],
        )


def years(user, server):
    """Return the years of the server's launch and of its stop."""
    found = described(user, server)
    stopped = re.search(r'\((\d{4})-', found['StateTransitionReason'])
    return found['LaunchTime'].year, stopped and int(stopped[1])


def test_times_follow_the_last_start_and_stop(sandbox, project):
    nova, server = project.sdk.compute, project.create_server()
    now = datetime.datetime.now(datetime.UTC).year

    def after(act, status, *arguments):
        move_past_back(sandbox, server)
        act(server, *arguments)
        settle(project, server, status)
        # The year may turn while the test runs.
        return tuple(year and min(year, now) for year in years(project, server))

    assert after(nova.reboot_server, 'ACTIVE', 'HARD') == (2020, None)
    assert after(nova.stop_server, 'SHUTOFF') == (2020, now)
    assert after(nova.reboot_server, 'ACTIVE', 'HARD') == (now, None)
    assert after(nova.stop_server, 'SHUTOFF') == (2020, now)
    assert after(nova.start_server, 'ACTIVE') == (now, None)

    move_past_back(sandbox, server)
    off = {'vm_state': 'stopped', 'power_state': 4}
    faults.change_row(sandbox, 'nova', 'instances', {'uuid': server}, **off)
    assert years(project, server) == (2020, None)


def test_a_failed_server_that_runs_is_stopped_and_started(cloud, project):
    both = [project.create_server(wait=False) for _ in range(2)]
    never_built = project.create_server(wait=False)
    for each in [*both, never_built]:
        settle(project, each, 'ACTIVE')
    cloud.admin.sdk.compute.reset_server_state(both[0], 'error')
    failed = {'vm_state': 'error', 'power_state': 0, 'launched_at': None}
    faults.change_row(
        cloud.sandbox, 'nova', 'instances', {'uuid': never_built}, **failed
    )
    assert described(project, both[0])['State']['Name'] == 'running'
    (status,) = project.ec2.describe_instance_status(InstanceIds=both[:1])[
        'InstanceStatuses'
    ]
    assert status['InstanceStatus']['Status'] == 'impaired'

    changes = project.ec2.stop_instances(InstanceIds=[never_built, *both])
    assert [each['CurrentState']['Name'] for each in changes['StoppingInstances']] == [
        *('stopped', 'stopping', 'stopping')
    ]
    for each in both:
        settle(project, each, 'SHUTOFF')
    project.ec2.start_instances(InstanceIds=both)
    for each in both:
        settle(project, each, 'ACTIVE')


def test_a_stopped_server_stays_stopped_through_a_resize(project):
    nova, server = project.sdk.compute, project.create_server()
    nova.stop_server(server)
    settle(project, server, 'SHUTOFF')
    nova.resize_server(server, nova.find_flavor('m1.large').id)
    settle(project, server, 'VERIFY_RESIZE')
    assert described(project, server)['State']['Name'] == 'stopped'
    refusal = ec2_error(project.ec2.start_instances, InstanceIds=[server])
    assert refusal[1] == 'IncorrectInstanceState'


@pytest.mark.disruptive
def test_servers_on_a_host_that_is_down(cloud, sandbox, project):
    admin, nova = cloud.admin.sdk.compute, project.sdk.compute
    evacuated, stuck = (
        project.create_server(availability_zone='az1') for _ in range(2)
    )
    for act, status in [(nova.stop_server, 'SHUTOFF'), (nova.start_server, 'ACTIVE')]:
        act(evacuated)
        settle(project, evacuated, status)
    move_past_back(sandbox, evacuated)
    faults.change_row(
        sandbox, 'nova', 'instances', {'uuid': stuck}, task_state='deleting'
    )
    with clones.nova_database(sandbox, 'api') as api:
        api.execute(
            'UPDATE request_specs SET spec = json_set(spec, ?, NULL) '
            'WHERE instance_uuid = ?',
            ['$."nova_object.data".availability_zone', evacuated],
        )
    host = admin.get_server(evacuated).compute_host
    (service,) = admin.services(host=host, binary='nova-compute')
    admin.update_service_forced_down(service, forced=True)
    try:
        body = {'evacuate': {}}
        path = f'/servers/{evacuated}/action'
        admin.post(path, json=body, microversion='2.95', raise_exc=True)
        settle(project, evacuated, 'SHUTOFF')
        assert years(project, evacuated)[1] > 2020

        project.ec2.terminate_instances(InstanceIds=[stuck])
        wait_for(lambda: not project.server(stuck))
    finally:
        with clones.nova_database(sandbox, 'main') as cell:
            cell.execute('UPDATE services SET forced_down = 0')


def test_a_shelved_server_keeps_its_volume_and_its_public_address(cloud, project):
    neutron, cinder, ec2 = project.sdk.network, project.sdk.block_storage, project.ec2
    network = neutron.create_network().id
    subnet = neutron.create_subnet(network_id=network, cidr='10.2.0.0/24', ip_version=4)
    router = neutron.create_router(external_gateway_info={'network_id': cloud.public})
    neutron.add_interface_to_router(router, subnet.id)
    port, volume = neutron.create_port(network_id=network).id, project.create_volume()
    server = project.create_server(networks=[{'port': port}])
    project.sdk.compute.create_volume_attachment(server, volume)
    wait_for(lambda: cinder.get_volume(volume).status == 'in-use')
    project.sdk.compute.shelve_server(server)
    settle(project, server, 'SHELVED_OFFLOADED')
    address = neutron.create_ip(floating_network_id=cloud.public, port_id=port)

    assert cinder.get_volume(volume).status == 'reserved'
    assert not ec2.describe_volumes(Filters=aws_filters({'status': 'available'}))[
        'Volumes'
    ]
    its = aws_filters({'attachment.instance-id': ec2_id(server)})
    (found,) = ec2.describe_volumes(Filters=its)['Volumes']
    assert (found['State'], found['Attachments'][0]['State']) == ('in-use', 'attached')
    assert described(project, server)['PublicIpAddress'] == address.floating_ip_address


def test_every_disk_of_a_server_can_be_tagged_and_described(cloud, project, stranger):
    ec2, data = project.ec2, project.create_volume()
    server = project.create_server()
    project.sdk.compute.create_volume_attachment(server, data)
    wait_for(lambda: project.sdk.block_storage.get_volume(data).status == 'in-use')
    mappings = described(project, server)['BlockDeviceMappings']
    root, _ = both = [each['Ebs']['VolumeId'] for each in mappings]

    for mapping, each in zip(mappings, both, strict=True):
        ec2.create_tags(Resources=[each], Tags=aws_tags({'team': 'blue'}))
        (found,) = ec2.describe_volumes(VolumeIds=[each])['Volumes']
        assert (found['VolumeId'], found['Tags']) == (each, aws_tags({'team': 'blue'}))
        assert found['Attachments'][0]['Device'] == mapping['DeviceName']
    assert {each['ResourceId'] for each in ec2.describe_tags()['Tags']} == set(both)
    assert [each['VolumeId'] for each in ec2.describe_volumes()['Volumes']] == both[1:]
    assert ec2_error(stranger.ec2.describe_volumes, VolumeIds=[root])[1].endswith(
        'Found'
    )
    assert ec2_error(ec2.create_snapshot, VolumeId=root)[1] == 'UnsupportedOperation'

    whole = {'InstanceId': ec2_id(server)}
    assert (
        'ExcludeBootVolume'
        in ec2_error(ec2.create_snapshots, InstanceSpecification=whole)[2]
    )
    rest = ec2.create_snapshots(
        InstanceSpecification=whole | {'ExcludeBootVolume': True}
    )
    assert [each['VolumeId'] for each in rest['Snapshots']] == both[1:]

    (disk,) = project.tags.resources('volume', resource_id=root)
    assert disk.resource_id not in cloud.manage('purge', '--dry-run')
    project.delete_server(server)
    assert [each['ResourceId'] for each in ec2.describe_tags()['Tags']] == both[1:]


@pytest.mark.parametrize(
    ('noun', 'argument', 'prefix', 'words'),
    [
        ('instances', 'InstanceIds', 'i', "The instance IDs '{0}, {1}' do not exist"),
        ('images', 'ImageIds', 'ami', "The image ids '[{0}, {1}]' do not exist"),
        ('volumes', 'VolumeIds', 'vol', "The volume '{0}' does not exist."),
        ('snapshots', 'SnapshotIds', 'snap', "The snapshot '{0}' does not exist."),
        ('subnets', 'SubnetIds', 'subnet', "The subnet ID '{0}' does not exist"),
        (
            'security_groups',
            'GroupIds',
            'sg',
            "The security group '{0}' does not exist",
        ),
    ],
)
def test_bad_ids_are_named_as_aws_names_them(
    module_project, noun, argument, prefix, words
):
    describe = getattr(module_project.ec2, f'describe_{noun}')
    unknown = [f'{prefix}-{digit * 17}' for digit in 'ab']
    assert ec2_error(describe, **{argument: unknown})[2] == words.format(*unknown)
    message = ec2_error(describe, **{argument: [f'{prefix}-x', f'{prefix}-y']})[2]
    # As Cloud Custodian reads it.
    assert message[message.find('"') + 1 : message.rfind('"')] == f'{prefix}-x'


def test_a_shared_subnet_has_one_arn(cloud, project):
    (subnet,) = project.ec2.describe_subnets(SubnetIds=[cloud.subnet])['Subnets']
    project.tags.update('subnet', cloud.subnet, {'k': 'v'})
    tagging = project.aws('resourcegroupstaggingapi')
    for arguments in [{}, {'ResourceARNList': [subnet['SubnetArn']]}]:
        (found,) = tagging.get_resources(**arguments)['ResourceTagMappingList']
        assert found['ResourceARN'] == subnet['SubnetArn']
