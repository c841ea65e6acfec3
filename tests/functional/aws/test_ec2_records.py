"""Every type is described whole."""

import collections
import datetime
import html
import re

import botocore
import pytest
from oslo_utils import versionutils

from tests.support import REPOSITORY
from tests.support.cloud import aws_filters, aws_tags, ec2_error, ec2_id

# By type: the action's noun, the id's field, and the argument that takes ids.
DESCRIBED = {
    'vpc': ('Vpcs', 'VpcId', 'VpcIds'),
    'subnet': ('Subnets', 'SubnetId', 'SubnetIds'),
    'security-group': ('SecurityGroups', 'GroupId', 'GroupIds'),
    'network-interface': (
        'NetworkInterfaces',
        'NetworkInterfaceId',
        'NetworkInterfaceIds',
    ),
    'route-table': ('RouteTables', 'RouteTableId', 'RouteTableIds'),
    'elastic-ip': ('Addresses', 'AllocationId', 'AllocationIds'),
}
NOUNS = [
    *(noun for noun, _, _ in DESCRIBED.values()),
    *('Instances', 'InstanceStatus', 'InstanceTypes', 'Volumes', 'Snapshots', 'Images'),
    *('Regions', 'AvailabilityZones'),
]
BY_TAG = aws_filters({'tag:app': 'shop'})


def describer(user, noun):
    return getattr(user.ec2, botocore.xform_name(f'Describe{noun}'))


def only(estate, noun):
    (found,) = describer(estate.user, noun)(Filters=BY_TAG)[noun]
    return found


def instance(estate, uuid):
    answer = estate.user.ec2.describe_instances(InstanceIds=[uuid])
    return answer['Reservations'][0]['Instances'][0]


def holds(item, **expected):
    assert {name: item.get(name) for name in expected} == expected


def not_served():
    """Map each shape and action on the page to the names that it lists for it."""
    listed = collections.defaultdict(set)
    page = (REPOSITORY / 'docs' / 'ec2-fields.md').read_text()
    for owners, names in re.findall(r'^\| ([A-Z][\w, ]+) \| (`[^|]*) \|', page, re.M):
        for owner in owners.split(', '):
            listed[owner].update(re.findall('`([^`]+)`', names))
    return listed


def walk(shape, value, seen):
    if shape.type_name == 'list':
        for each in value:
            walk(shape.member, each, seen)
    elif shape.type_name == 'structure':
        for name in value.keys() & shape.members.keys():
            seen.setdefault(shape.name, (shape, set()))[1].add(name)
            walk(shape.members[name], value[name], seen)


def test_every_field_and_filter_is_served_or_listed(estate):
    if versionutils.convert_version_to_tuple(botocore.__version__) < (1, 45):
        pytest.skip('The page follows the model of the botocore in constraints.txt')
    ec2, listed, seen, wrong = estate.user.ec2, not_served(), {}, {}
    for noun in NOUNS:
        operation = ec2.meta.service_model.operation_model(f'Describe{noun}')
        describe = describer(estate.user, noun)
        walk(operation.output_shape, describe(), seen)
        text = operation.input_shape.members['Filters'].documentation
        # A list within the list is of one filter's values.
        text = re.sub('<ul>.*?</ul>', '', text.partition('<ul>')[2])
        for name in re.findall(r'<li>\s*<p>\s*<code>([^<]+)</code>\s*[-:]', text):
            name = re.sub('^tag(:.*)?$', 'tag:k', html.unescape(name))
            # A bad token stops the action before it looks anything up.
            late = (
                {'NextToken': '?'}
                if 'NextToken' in operation.input_shape.members
                else {}
            )
            try:
                describe(Filters=aws_filters({name: ''}), **late)
                is_served = True
            except botocore.exceptions.ClientError as error:
                is_served = 'InvalidPaginationToken' in str(error)
            if is_served == (name in listed[operation.name]):
                wrong.setdefault(operation.name, set()).add(name)
    for name, (shape, served) in seen.items():
        known = shape.members.keys() - {'NextToken'}
        if differing := (known - served) ^ (listed[name] & known):
            wrong[name] = differing
    assert wrong == {}


def test_each_type_is_found_by_tag_and_id_and_only_by_its_project(estate):
    cloud = estate.user.cloud
    for kind, (noun, id_field, argument) in DESCRIBED.items():
        describe, its_id = (
            describer(estate.user, noun),
            ec2_id(estate.by_type[kind], kind),
        )
        found = only(estate, noun)
        assert found[id_field] == its_id
        assert found.get('Tags', found.get('TagSet')) == aws_tags({'app': 'shop'})
        assert found in describe()[noun]
        assert describe(**{argument: [its_id]})[noun] == [found]
        assert ec2_error(describe, **{argument: ['junk']})[1].endswith('.Malformed')
        as_admin = describer(cloud.admin, noun)
        assert its_id not in [each[id_field] for each in as_admin()[noun]]
        assert ec2_error(as_admin, **{argument: [its_id]})[1].endswith('.NotFound')


def test_pages_and_empty_lists(estate):
    ec2 = estate.user.ec2
    estate.user.create_ports(3)
    everything = ec2.describe_network_interfaces()['NetworkInterfaces']
    pages = ec2.get_paginator('describe_network_interfaces').paginate(
        PaginationConfig={'PageSize': 5}
    )
    assert [each['NetworkInterfaces'] for each in pages] == [
        everything[:5],
        everything[5:],
    ]
    assert [] in [each['TagSet'] for each in everything]
    holds(
        instance(estate, estate.twin),
        SecurityGroups=[],
        NetworkInterfaces=[],
        ProductCodes=[],
    )
    (plain,) = ec2.describe_images(ImageIds=[estate.user.cloud.image])['Images']
    holds(plain, BlockDeviceMappings=[], RootDeviceType='instance-store')


def test_networks(estate):
    vpc_id = ec2_id(estate.network, 'vpc')
    vpc = only(estate, 'Vpcs')
    holds(vpc, CidrBlock='10.5.0.0/24', State='available')
    assert vpc['Ipv6CidrBlockAssociationSet'][0]['Ipv6CidrBlock'] == 'fd00:5::/64'
    holds(only(estate, 'Subnets'), CidrBlock='10.5.0.0/24', VpcId=vpc_id)
    table = only(estate, 'RouteTables')
    assert table['VpcId'] == vpc_id
    assert {each['SubnetId'] for each in table['Associations']} == {
        ec2_id(each, 'subnet') for each in (estate.subnet, estate.subnet6)
    }
    routes = {each.get('DestinationCidrBlock') for each in table['Routes']}
    assert routes == {'10.5.0.0/24', '10.9.0.0/24', '0.0.0.0/0', None}
    address = estate.floating_ip.floating_ip_address
    holds(only(estate, 'Addresses'), PublicIp=address, InstanceId=ec2_id(estate.server))
    by_address = estate.user.ec2.describe_addresses
    assert by_address(PublicIps=[address])['Addresses'] == [only(estate, 'Addresses')]
    assert ec2_error(by_address, PublicIps=['10.0.0.1'])[1] == 'InvalidAddress.NotFound'


def test_security_groups(estate):
    group = only(estate, 'SecurityGroups')
    rules = {each['IpProtocol']: each for each in group['IpPermissions']}
    holds(
        rules['icmp'],
        FromPort=-1,
        ToPort=-1,
        IpRanges=[{'CidrIp': '0.0.0.0/0', 'Description': 'why'}],
    )
    holds(
        rules['tcp'],
        FromPort=80,
        ToPort=81,
        IpRanges=[{'CidrIp': '10.0.0.0/8', 'Description': 'why'}],
        Ipv6Ranges=[{'CidrIpv6': '::/0', 'Description': 'why'}],
    )
    holds(
        rules['tcp']['UserIdGroupPairs'][0], GroupId=group['GroupId'], GroupName='web'
    )
    assert [each['IpProtocol'] for each in group['IpPermissionsEgress']] == ['-1']
    describe = estate.user.ec2.describe_security_groups
    assert describe(GroupNames=['web'])['SecurityGroups'] == [group]
    assert describe(Filters=aws_filters({'ip-permission.to-port': '81'}))[
        'SecurityGroups'
    ] == [group]
    assert ec2_error(describe, GroupNames=['absent'])[1] == 'InvalidGroup.NotFound'


def test_instances(estate):
    found, group_id = (
        instance(estate, estate.server),
        ec2_id(estate.group, 'security-group'),
    )
    holds(
        found,
        SecurityGroups=[{'GroupId': group_id, 'GroupName': 'web'}],
        PublicIpAddress=estate.floating_ip.floating_ip_address,
        PrivateDnsName='web',
        StateTransitionReason='',
        Platform='windows',
        BootMode='legacy-bios',
    )
    root, device = found['BlockDeviceMappings']
    holds(found, RootDeviceType='ebs', RootDeviceName=root['DeviceName'])
    holds(root['Ebs'], DeleteOnTermination=True)
    by_id = estate.user.ec2.describe_volumes(VolumeIds=[root['Ebs']['VolumeId']])
    holds(by_id['Volumes'][0], VolumeType='local', State='in-use')
    (attached,) = only(estate, 'Volumes')['Attachments']
    holds(
        device['Ebs'],
        VolumeId=ec2_id(estate.volume, 'volume'),
        DeleteOnTermination=False,
    )
    holds(attached, Device=device['DeviceName'], DeleteOnTermination=False)
    (interface,) = found['NetworkInterfaces']
    holds(interface['Attachment'], DeviceIndex=0, DeleteOnTermination=False)
    assert [each['IsPrimaryIpv6'] for each in interface['Ipv6Addresses']] == [False]
    assert (
        only(estate, 'NetworkInterfaces')['Attachment']['InstanceId']
        == found['InstanceId']
    )
    for name, value in {
        'instance.group-id': group_id,
        'instance.group-name': 'web',
        'network-interface.group-id': estate.group,
        'block-device-mapping.volume-id': estate.volume,
        'ipv6-address': 'fd00:5:*',
    }.items():
        answer = estate.user.ec2.describe_instances(Filters=aws_filters({name: value}))
        assert [each['Instances'] for each in answer['Reservations']] == [[found]], name


def test_a_stopped_server_says_when_and_twins_have_names_of_their_own(estate):
    stopped = instance(estate, estate.stopped)
    moment = datetime.datetime.strptime(
        stopped['StateTransitionReason'], 'User initiated (%Y-%m-%d %H:%M:%S GMT)'
    ).replace(tzinfo=datetime.UTC)
    assert (
        stopped['LaunchTime'].replace(microsecond=0)
        <= moment
        <= datetime.datetime.now(datetime.UTC)
    )
    assert stopped['StateReason']['Code'] == 'Client.UserInitiatedShutdown'
    for each in (estate.stopped, estate.twin):
        assert instance(estate, each)['PrivateDnsName'] == f'twin.{ec2_id(each)}'


def test_images(estate):
    image = only(estate, 'Images')
    (device,) = image['BlockDeviceMappings']
    assert device['Ebs']['SnapshotId'] == ec2_id(estate.snapshot, 'snapshot')
    wanted = aws_filters({'root-device-type': 'ebs', 'virtualization-type': 'hvm'})
    assert estate.user.ec2.describe_images(Filters=wanted)['Images'] == [image]


def test_the_side_calls(estate):
    ec2, server = estate.user.ec2, ec2_id(estate.server)

    def statuses(**arguments):
        listed = ec2.describe_instance_status(**arguments)['InstanceStatuses']
        return sorted(each['InstanceStatus']['Status'] for each in listed)

    assert statuses() == ['ok', 'ok']
    assert statuses(IncludeAllInstances=True) == ['not-applicable', 'ok', 'ok']
    for noun, given, attribute, expected in [
        ('instance', server, 'instanceType', {'InstanceType': {'Value': 'm1.small'}}),
        ('instance', server, 'disableApiStop', {'DisableApiStop': {'Value': False}}),
        ('instance', server, 'userData', {'UserData': None}),
        (
            'vpc',
            estate.network,
            'enableDnsSupport',
            {'EnableDnsSupport': {'Value': True}},
        ),
        ('image', estate.image, 'description', {'Description': {'Value': 'golden'}}),
        ('image', estate.image, 'launchPermission', {'LaunchPermissions': []}),
        (
            'snapshot',
            estate.snapshot,
            'createVolumePermission',
            {'CreateVolumePermissions': []},
        ),
        ('volume', estate.volume, 'productCodes', {'ProductCodes': []}),
        (
            'network_interface',
            estate.port,
            'sourceDestCheck',
            {'SourceDestCheck': {'Value': True}},
        ),
    ]:
        named = {noun.title().replace('_', '') + 'Id': given, 'Attribute': attribute}
        holds(getattr(ec2, f'describe_{noun}_attribute')(**named), **expected)
        as_admin = getattr(estate.user.cloud.admin.ec2, f'describe_{noun}_attribute')
        assert ec2_error(as_admin, **named)[1].endswith('.NotFound')
    own_admin = estate.user.colleague('admin').ec2.describe_instance_attribute
    assert own_admin(InstanceId=server, Attribute='userData')['UserData'] == {
        'Value': 'aGVsbG8='
    }
    assert (
        ec2_error(own_admin, InstanceId=server, Attribute='enaSupport')[1]
        == 'InvalidParameterValue'
    )


def test_a_type_is_described_while_a_server_has_it(cloud, project):
    nova = cloud.admin.sdk.compute
    flavor = nova.create_flavor(
        name=project.project_id, ram=96, vcpus=3, disk=1, is_public=False
    )
    describe, named = (
        project.ec2.describe_instance_types,
        {'InstanceTypes': [flavor.name]},
    )
    assert ec2_error(describe, **named)[1] == 'InvalidInstanceType'
    nova.flavor_add_tenant_access(flavor, project.project_id)
    project.create_server(flavorRef=flavor.id)
    nova.delete_flavor(flavor)
    (found,) = describe(**named)['InstanceTypes']
    holds(found, VCpuInfo={'DefaultVCpus': 3}, MemoryInfo={'SizeInMiB': 96})


@pytest.mark.parametrize('junk', ['{', '[1]', '[{"volume_size": "<"}]', '7'])
def test_junk_in_an_images_devices_fails_no_list(module_project, junk):
    image = module_project.create_image(block_device_mapping=junk)
    (found,) = module_project.ec2.describe_images(ImageIds=[image])['Images']
    assert not any(each['Ebs'] for each in found['BlockDeviceMappings'])
