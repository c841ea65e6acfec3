"""DescribeTags, DescribeInstances and their filters, as AWS defines them."""

import datetime

import pytest

from tests.support.cloud import aws_filters, aws_tags, ec2_error, ec2_id, wait_for
from tests.support.guests import Guest

INVALID_VALUE = (400, 'InvalidParameterValue')
FLEET = {
    'a': {'env': 'prod', 'role': 'web', 'x:y:z': '[ab]'},
    'b': {'env': 'prods', 'role': 'db', 'odd': '*'},
    'c': {'env': 'Prod', 'empty': '', 'odd': '?\\'},
    'd': {},
}


@pytest.fixture(scope='module')
def fleet(module_project):
    made = {
        name: module_project.create_server(
            tags,
            name=name,
            networked=True,
            wait=False,
            availability_zone='az2' if name == 'a' else 'az1',
        )
        for name, tags in FLEET.items()
    }
    for server in made.values():
        module_project.wait_for_server(server)
    module_project.sdk.compute.stop_server(made['d'])
    module_project.wait_for_server(made['d'], 'SHUTOFF')
    return made


@pytest.fixture(scope='module')
def ec2(module_project, fleet):
    return module_project.ec2


def instances(ec2, filters=(), **arguments):
    answer = ec2.describe_instances(Filters=aws_filters(filters), **arguments)
    return [
        each
        for reservation in answer['Reservations']
        for each in reservation['Instances']
    ]


def names(ec2, filters=(), **arguments):
    return ''.join(
        sorted(each['PrivateDnsName'] for each in instances(ec2, filters, **arguments))
    )


@pytest.mark.parametrize(
    ('filters', 'expected'),
    [
        ({}, 'abcd'),
        ({'tag:env': 'prod'}, 'a'),
        ({'tag:Env': 'prod'}, ''),
        ({'tag:env': ['prod', 'Prod']}, 'ac'),
        ({'tag:env': 'prod*', 'tag:role': 'db'}, 'b'),
        ({'tag:env': 'prod?'}, 'ab'),
        ({'tag:env': '*'}, 'abc'),
        ({'tag:e*': '*'}, ''),
        ({'tag:env': 'web'}, ''),
        ({'tag:odd': r'\*'}, 'b'),
        ({'tag:odd': r'\?\\'}, 'c'),
        ({'tag:x:y:z': '[ab]'}, 'a'),
        ({'tag:role': '[wd]*'}, ''),
        ({'tag:empty': ''}, 'c'),
        ({'tag:env': []}, ''),
        ({'tag-key': 'odd'}, 'bc'),
        ({'tag-value': 'web'}, 'a'),
        ({'tag-key': 'odd', 'tag-value': 'db'}, 'b'),
        ([('tag-key', 'odd'), ('tag-key', 'role')], 'b'),
        ({'instance-state-name': ['running', 'pending']}, 'abc'),
        ({'instance-state-code': '80'}, 'd'),
        ({'instance-state-name': []}, ''),
        ({'availability-zone': 'az2'}, 'a'),
        ({'instance-type': 'm1.s*', 'tag:role': 'db'}, 'b'),
        ({'instance-id': 'i-0123456789abcdef0'}, ''),
        ({'instance-id': 'i-*'}, 'abcd'),
        ({'key-name': '*'}, ''),
    ],
    ids=str,
)
def test_filters_on_instances(ec2, filters, expected):
    assert names(ec2, filters) == expected


def test_an_instance_has_what_clients_need(cloud, module_project, ec2, fleet):
    (reservation,) = ec2.describe_instances(InstanceIds=[ec2_id(fleet['a'])])[
        'Reservations'
    ]
    (instance,) = reservation['Instances']
    address = module_project.server(fleet['a'])['addresses']['private'][0]['addr']
    assert reservation['ReservationId'].startswith('r-')
    assert (reservation['OwnerId'], reservation['Groups']) == (
        module_project.project_id,
        [],
    )
    assert (
        abs(datetime.datetime.now(datetime.UTC) - instance['LaunchTime']).seconds < 3600
    )
    expected = {
        'InstanceId': ec2_id(fleet['a']),
        'ImageId': ec2_id(cloud.image, 'image'),
        'InstanceType': 'm1.small',
        'State': {'Code': 16, 'Name': 'running'},
        'Placement': {'AvailabilityZone': 'az2'},
        'PrivateIpAddress': address,
        'PrivateDnsName': 'a',
        'PublicDnsName': '',
        'VpcId': ec2_id(cloud.network, 'vpc'),
        'SubnetId': ec2_id(cloud.subnet, 'subnet'),
        'Tags': aws_tags(FLEET['a']),
    }
    assert {name: instance[name] for name in expected} == expected
    assert names(ec2, {'private-ip-address': address}) == 'a'


def test_id_filters_take_ec2_ids_and_uuids(cloud, ec2, fleet):
    for name, kind, resource, expected in [
        ('instance-id', 'instance', fleet['b'], 'b'),
        ('image-id', 'image', cloud.image, 'abcd'),
        ('vpc-id', 'vpc', cloud.network, 'abcd'),
        ('subnet-id', 'subnet', cloud.subnet, 'abcd'),
    ]:
        assert (
            names(ec2, {name: resource})
            == names(ec2, {name: ec2_id(resource, kind)})
            == expected
        )


def test_key_name_and_public_address(cloud, project):
    neutron = cloud.admin.sdk.network
    public = neutron.create_network(is_router_external=True)
    neutron.create_subnet(network_id=public.id, cidr='203.0.113.0/24', ip_version=4)
    own = project.sdk.network
    network = own.create_network()
    subnet = own.create_subnet(network_id=network.id, cidr='10.2.0.0/24', ip_version=4)
    router = own.create_router(external_gateway_info={'network_id': public.id})
    own.add_interface_to_router(router, subnet.id)
    port = own.create_port(network_id=network.id)
    floating = own.create_ip(floating_network_id=public.id, port_id=port.id)
    project.compute.post(
        '/os-keypairs', json={'keypair': {'name': 'mine'}}, raise_exc=True
    )
    project.create_server(name='a', key_name='mine', networks=[{'port': port.id}])
    assert (
        names(
            project.ec2,
            {'ip-address': floating.floating_ip_address, 'key-name': 'mine'},
        )
        == 'a'
    )


def test_instance_ids(ec2, fleet):
    known = ec2_id(fleet['a'])
    assert names(ec2, InstanceIds=[known, fleet['a'], fleet['b']]) == 'ab'
    assert names(ec2, {'tag:role': 'db'}, InstanceIds=[known]) == ''
    assert names(ec2, InstanceIds=[]) == 'abcd'
    for arguments, code in [
        ({'InstanceIds': [known, 'i-0123456789abcdef0']}, 'InvalidInstanceID.NotFound'),
        ({'InstanceIds': ['i-fffffff0']}, 'InvalidInstanceID.NotFound'),
        ({'InstanceIds': ['junk']}, 'InvalidInstanceID.Malformed'),
        ({'InstanceIds': ['vol-0123456789abcdef0']}, 'InvalidInstanceID.Malformed'),
        ({'InstanceIds': [known], 'MaxResults': 5}, 'InvalidParameterCombination'),
        ({'NextToken': 'junk'}, 'InvalidPaginationToken'),
        ({'MaxResults': 0}, 'InvalidParameterValue'),
    ]:
        assert ec2_error(ec2.describe_instances, **arguments)[:2] == (400, code)


def test_instances_come_in_pages_also_with_filters(ec2):
    for filters, sizes in [
        ({}, [2, 2]),
        ({'tag-key': 'env'}, [2, 1]),
        ({'availability-zone': 'az1'}, [2, 1]),
    ]:
        pages = ec2.get_paginator('describe_instances').paginate(
            Filters=aws_filters(filters), PaginationConfig={'PageSize': 2}
        )
        found = [
            [r['Instances'][0]['InstanceId'] for r in page['Reservations']]
            for page in pages
        ]
        assert list(map(len, found)) == sizes
        assert len(set(found[0] + found[1])) == sum(sizes)


def test_an_empty_answer_still_has_its_set(project):
    assert project.ec2.describe_instances()['Reservations'] == []
    assert project.ec2.describe_tags()['Tags'] == []


def test_a_deleted_instance_and_its_tags_are_not_listed(project):
    server = project.create_server({'k': 'v'})
    project.delete_server(server)
    assert instances(project.ec2) == instances(project.ec2, {'tag:k': 'v'}) == []
    assert project.ec2.describe_tags()['Tags'] == []
    project.ec2.delete_tags(Resources=[ec2_id(server)])


@pytest.mark.parametrize(
    ('filters', 'expected'),
    [
        ({'key': 'role'}, ['db', 'web']),
        ({'tag-key': 'role'}, ['db', 'web']),
        ({'value': 'prod?'}, ['prod', 'prods']),
        ({'tag-value': 'web'}, ['web']),
        ({'tag:env': 'P*'}, ['Prod']),
        ({'key': 'env', 'value': 'web'}, []),
        ({'resource-type': 'inst*', 'key': 'empty'}, ['']),
        ({'resource-type': 'volume'}, []),
        ({'resource-id': 'i-*', 'key': 'x*'}, ['[ab]']),
        ({'resource-id': ['i-0123456789abcdef0', 'junk']}, []),
        ({'resource-id': []}, []),
        ({'key': '\x00'}, []),
    ],
    ids=ascii,
)
def test_filters_on_tags(ec2, filters, expected):
    tags = ec2.describe_tags(Filters=aws_filters(filters))['Tags']
    assert sorted(tag['Value'] for tag in tags) == expected


def test_describe_tags_matches_single_rows(ec2, fleet):
    for given in (ec2_id(fleet['a']), fleet['a']):
        assert ec2.describe_tags(
            Filters=aws_filters({'resource-id': given, 'key': 'env'})
        )['Tags'] == [
            {
                'ResourceId': ec2_id(fleet['a']),
                'ResourceType': 'instance',
                'Key': 'env',
                'Value': 'prod',
            }
        ]


@pytest.mark.parametrize('action', ['describe_tags', 'describe_instances'])
def test_filter_names_and_limits(ec2, action):
    call = getattr(ec2, action)
    for name in ('colour', 'Tag:env'):
        status, code, message = ec2_error(call, Filters=aws_filters({name: 'x'}))
        assert (status, code) == INVALID_VALUE
        assert f"'{name}'" in message
    call(Filters=aws_filters([('tag-key', ['*' * 255, 'a*', 'b?', 'c'])] * 50))
    for filters in (
        [('tag-key', 'a')] * 51,
        [('tag-key', ['a'] * 100), ('tag-value', ['a'] * 101)],
        [('tag-key', 'a' * 256)],
    ):
        assert ec2_error(call, Filters=aws_filters(filters))[:2] == (
            400,
            'FilterLimitExceeded',
        )


def test_tags_come_in_pages_of_5_to_1000_or_all_at_once(project):
    ports = project.create_ports(22)
    tags = {f'k{n:02}': '' for n in range(50)}
    ec2 = project.ec2
    ec2.create_tags(
        Resources=[ec2_id(p, 'network-interface') for p in ports], Tags=aws_tags(tags)
    )
    whole = ec2.describe_tags()
    assert (len(whole['Tags']), whole.get('NextToken')) == (1100, None)
    first = ec2.describe_tags(MaxResults=1100)
    assert (
        first['Tags'] + ec2.describe_tags(NextToken=first['NextToken'])['Tags']
        == whole['Tags']
    )
    assert len(first['Tags']) == len(list(project.tags.list())) - 100 == 1000
    assert ec2_error(ec2.describe_tags, MaxResults=4)[:2] == INVALID_VALUE
    assert ec2_error(ec2.describe_tags, NextToken='junk')[1] == 'InvalidPaginationToken'

    one_port = aws_filters({'resource-id': min(ports)})
    page = ec2.describe_tags(Filters=one_port, MaxResults=5)
    assert [tag['Key'] for tag in page['Tags']] == list(tags)[:5]
    # A token outlives the tag that it points at, and suits other filters.
    project.tags.update('network-interface', min(ports), {'k04': None})
    rest = ec2.describe_tags(
        Filters=aws_filters({'key': 'k05'}), NextToken=page['NextToken']
    )
    assert len(rest['Tags']) == 22


def test_a_guest_finds_its_tags_by_the_id_from_the_metadata_service(
    module_project, stranger, ec2, fleet
):
    short_id = Guest(module_project, fleet['b']).read('/latest/meta-data/instance-id')
    assert len(short_id) == len('i-00000001')
    by_id = aws_filters({'resource-id': short_id})
    assert {
        t['Key']: t['Value'] for t in ec2.describe_tags(Filters=by_id)['Tags']
    } == FLEET['b']
    assert (
        names(ec2, InstanceIds=[short_id])
        == names(ec2, {'instance-id': short_id})
        == 'b'
    )
    assert module_project.tags.get('instance', short_id) == FLEET['b']
    assert stranger.ec2.describe_tags(Filters=by_id)['Tags'] == []


def test_a_server_that_found_no_host_is_listed_as_stopped(cloud, project):
    huge = cloud.admin.sdk.compute.create_flavor(
        name=project.project_id, ram=64, vcpus=10**6, disk=1
    )
    project.create_server({'k': 'v'}, flavorRef=huge.id, wait=False)
    wait_for(
        lambda: instances(project.ec2, {'tag:k': 'v', 'instance-state-name': 'stopped'})
    )


def test_regions_and_zones(sandbox, owner):
    (region,) = owner.ec2.describe_regions(AllRegions=True)['Regions']
    assert (region['RegionName'], region['Endpoint']) == ('RegionOne', sandbox.ec2_url)
    zones = owner.ec2.describe_availability_zones()['AvailabilityZones']
    assert [
        (z['ZoneName'], z['ZoneId'], z['State'], z['RegionName']) for z in zones
    ] == [(name, name, 'available', 'RegionOne') for name in ('az1', 'az2')]
    describe = owner.ec2.describe_availability_zones
    assert describe(ZoneNames=['az2'])['AvailabilityZones'] == zones[1:]
    assert (
        describe(Filters=aws_filters({'zone-name': '*1'}))['AvailabilityZones']
        == zones[:1]
    )
    assert ec2_error(describe, ZoneNames=['az9'])[:2] == INVALID_VALUE
