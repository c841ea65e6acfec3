import functools
import http.server
import threading

import pytest

from tests.support import stacks
from tests.support.cloud import aws_tags
from tests.support.stacks import Stack, hot, resource

TYPES = {
    'server': 'instance',
    'cinder': 'volume',
    'volume': 'volume',
    'vpc': 'vpc',
    'subnet': 'subnet',
    'group': 'security-group',
    'port': 'network-interface',
    'table': 'route-table',
}
NEUTRON = {
    'Net': 'vpc',
    'Subnet': 'subnet',
    'Port': 'network-interface',
    'SecurityGroup': 'security-group',
    'Router': 'route-table',
    'FloatingIP': 'elastic-ip',
}


def everything(tags):
    listed = tags and aws_tags(tags)
    return hot(
        {
            'server': stacks.server(ec2_tags=tags, metadata={'own': '1'}),
            'cinder': resource('OS::Cinder::Volume', size=1, ec2_tags=tags),
            'volume': stacks.volume(tags),
            'vpc': resource('AWS::EC2::VPC', CidrBlock='10.4.0.0/16', Tags=listed),
            'subnet': resource(
                'AWS::EC2::Subnet',
                CidrBlock='10.4.0.0/24',
                VpcId={'get_resource': 'vpc'},
                Tags=listed,
            ),
            'group': stacks.security_group(tags),
            'port': resource(
                'AWS::EC2::NetworkInterface',
                SubnetId={'get_resource': 'subnet'},
                Tags=listed,
            ),
            'table': resource(
                'AWS::EC2::RouteTable', VpcId={'get_resource': 'vpc'}, Tags=listed
            ),
            'gateway': resource('AWS::EC2::InternetGateway', Tags=listed),
        }
    )


def test_every_type_carries_its_own_its_stacks_and_the_automatic_tags(project):
    own = {'env': 'own', 'metering.m': 1}
    stack = Stack(project, everything(own), tags='env=stack, team=a=b,plain')
    ids = {name: stack[name] for name in TYPES}

    def assert_all_have(expected):
        for name, kind in TYPES.items():
            assert project.tags.get(kind, ids[name]) == expected | stack.automatic_tags(
                name
            )

    def metadata():
        return project.server(ids['server'])[
            'metadata'
        ], project.sdk.block_storage.get_volume(ids['volume']).metadata

    assert_all_have({'env': 'own', 'metering.m': '1', 'team': 'a=b'})
    assert metadata() == ({'own': '1', 'metering.m': '1'}, {'metering.m': '1'})

    assert 'Tags has no effect' in stack.warnings('gateway')[0]
    (vpcs_router,) = {each.resource_id for each in project.tags.list('route-table')} - {
        *ids.values()
    }
    assert project.tags.get('route-table', vpcs_router) == {
        'env': 'stack',
        'team': 'a=b',
        **stack.automatic_tags('vpc'),
    }

    (routers_port,) = project.sdk.network.ports(device_id=vpcs_router)
    assert project.tags.get('network-interface', routers_port.id) == {
        'env': 'stack',
        'team': 'a=b',
        **stack.automatic_tags('subnet'),
    }

    project.tags.change(
        [(kind, ids[name]) for name, kind in TYPES.items()], {'theirs': 'x'}
    )
    stack.update(everything({'new': True}), tags='env=stack')
    assert_all_have({'env': 'stack', 'new': 'true', 'theirs': 'x'})
    assert metadata() == ({'own': '1'}, {})
    stack.check()

    project.tags.change(
        [(kind, ids[name]) for name, kind in TYPES.items()], remove=['new']
    )
    stack.check()
    assert ', '.join(sorted(TYPES)) in stack.reason
    stack.update(converge=True)
    assert_all_have({'env': 'stack', 'new': 'true', 'theirs': 'x'})

    stack.update(everything(None), tags='plain')
    assert_all_have({'theirs': 'x'})
    stack.delete()


def neutron(tags):
    def one(name, **properties):
        return {name: resource(f'OS::Neutron::{name}', ec2_tags=tags, **properties)}

    net = {'get_resource': 'Net'}
    return hot(
        one('Net', tags=['string'])
        | one('Subnet', network=net, cidr='10.8.0.0/24')
        | one('Port', network=net)
        | one('SecurityGroup')
        | one('Router')
        | one('FloatingIP', floating_network='public')
    )


def test_so_do_neutrons_types_and_their_string_tags_stay(project):
    def assert_all_have(expected):
        for name, kind in NEUTRON.items():
            automatic = stack.automatic_tags(name)
            assert project.tags.get(kind, ids[name]) == expected | automatic

    stack = Stack(project, neutron({'a': 1}), tags='env=prod')
    ids = {name: stack[name] for name in NEUTRON}
    assert_all_have({'a': '1', 'env': 'prod'})
    project.tags.change([(NEUTRON[k], v) for k, v in ids.items()], remove=['env'])
    stack.check()
    stack.update(neutron({'b': 2}), tags='env=prod')
    assert_all_have({'b': '2', 'env': 'prod'})
    assert project.sdk.network.get_network(ids['Net']).tags == ['string']
    stack.delete()


def test_the_ports_that_connect_a_router_are_tagged(project):
    def ref(name):
        return {'get_resource': name}

    template = {
        'net': resource('OS::Neutron::Net'),
        'range': resource(
            'OS::Neutron::Subnet', network=ref('net'), cidr='10.8.0.0/24'
        ),
        'router': resource('OS::Neutron::Router'),
        'link': resource(
            'OS::Neutron::RouterInterface', router=ref('router'), subnet=ref('range')
        ),
        'vpc': resource('AWS::EC2::VPC', CidrBlock='10.4.0.0/16'),
        'subnet': resource(
            'AWS::EC2::Subnet', VpcId=ref('vpc'), CidrBlock='10.4.0.0/24'
        ),
        'table': resource('AWS::EC2::RouteTable', VpcId=ref('vpc')),
        'association': resource(
            'AWS::EC2::SubnetRouteTableAssociation',
            RouteTableId=ref('table'),
            SubnetId=ref('subnet'),
        ),
    }
    stack = Stack(project, hot(template), tags='env=prod')
    stack.update(tags='env=test')
    for router, name in ('router', 'link'), ('table', 'association'):
        (port,) = project.sdk.network.ports(device_id=stack[router])
        found = project.tags.get('network-interface', port.id)
        assert found == {'env': 'test', **stack.automatic_tags(name)}
    assert not [event for event in stack.events(None) if 'could not' in event]


def test_a_provider_network_and_novas_floating_ip_are_tagged(project):
    network = resource(
        'OS::Neutron::ProviderNet',
        network_type='local',
        shared=False,
        ec2_tags={'a': 1},
    )
    address = resource('OS::Nova::FloatingIP', pool='public', ec2_tags={'a': 1})
    template = hot({'net': network, 'address': address})
    stack = Stack(project.colleague('admin'), template, tags='env=prod')
    for name, kind in ('net', 'vpc'), ('address', 'elastic-ip'):
        expected = {'a': '1', 'env': 'prod', **stack.automatic_tags(name)}
        assert stack.tags(name, kind) == expected
    stack.delete()


@pytest.fixture
def image_url(tmp_path):
    (tmp_path / 'disk').write_bytes(bytes(512))
    handler = functools.partial(
        http.server.SimpleHTTPRequestHandler, directory=tmp_path
    )
    with http.server.HTTPServer(('127.0.0.1', 0), handler) as web:
        threading.Thread(target=web.serve_forever).start()
        yield f'http://127.0.0.1:{web.server_port}/disk'
        web.shutdown()


def test_a_web_image_is_tagged(project, image_url):
    def template(tags):
        formats = {'container_format': 'bare', 'disk_format': 'raw'}
        image = resource(
            'OS::Glance::WebImage', location=image_url, ec2_tags=tags, **formats
        )
        return hot({'it': image})

    stack = Stack(project, template({'a': 1}), tags='env=prod')
    inherited = {'env': 'prod', **stack.automatic_tags('it')}
    assert stack.tags('it', 'image') == {'a': '1', **inherited}
    stack.update(template({'b': 2}))
    assert stack.tags('it', 'image') == {'b': '2', **inherited}


# Alone, before other tests have added external networks.
@pytest.mark.disruptive
def test_an_elastic_ip_is_tagged(project):
    if len(list(project.sdk.network.networks(is_router_external=True))) > 1:
        pytest.skip("Heat's AWS::EC2::EIP needs a cloud with one external network")
    address = resource('AWS::EC2::EIP', Tags=aws_tags({'a': '1'}))
    stack = Stack(project, hot({'it': address}))
    assert stack.tags('it', 'elastic-ip') == {'a': '1', **stack.automatic_tags('it')}
