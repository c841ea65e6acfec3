import json

import pytest

from tests.support import faults, stacks
from tests.support.cloud import wait_for
from tests.support.stacks import Stack, hot, resource

NET = {'get_resource': 'net'}


def held_back(user, resources, held):
    """Start a stack in which one resource waits until it is let go."""
    hooks = {'resource_registry': {'resources': {held: {'hooks': 'pre-create'}}}}
    stack = Stack(user, hot(resources), None, environment=hooks)
    wait_for(lambda: any('paused until Hook' in each for each in stack.events(None)))

    def let_go():
        user.heat.resources.signal(stack.path, held, {'unset_hook': 'pre-create'})
        stack.wait('CREATE_COMPLETE')

    return stack, let_go


def network_with_late_subnet(user, **value_specs):
    net = resource('OS::Neutron::Net', value_specs=value_specs)
    subnet = resource(
        'OS::Neutron::Subnet',
        name=f'of-{user.project_id}',
        network=NET,
        cidr='10.5.0.0/24',
    )
    return held_back(user, {'net': net, 'subnet': subnet}, 'subnet')


def waiting(user, subject):
    stack = Stack(user, hot({'it': subject}), None)
    wait_for(lambda: any(each.startswith('Waiting') for each in stack.events(None)))
    return stack


def test_a_port_waits_for_a_subnet(project):
    def on_subnet(name):
        return resource(
            'OS::Neutron::Port', network=source['net'], fixed_ips=[{'subnet': name}]
        )

    source, let_go = network_with_late_subnet(project)
    Stack(
        project,
        hot(
            {
                'it': resource(
                    'OS::Neutron::Port', network=source['net'], no_fixed_ips=True
                )
            }
        ),
    )
    stack = waiting(project, resource('OS::Neutron::Port', network=source['net']))
    named = waiting(project, on_subnet(f'of-{project.project_id}'))
    assert 'no-such' in stacks.refusal(project, hot({'it': on_subnet('no-such')}))
    let_go()
    for each in stack, named:
        each.wait('CREATE_COMPLETE')
        (address,) = project.sdk.network.get_port(each['it']).fixed_ips
        assert address['subnet_id'] == source['subnet']
        assert each.tags('it', 'network-interface') == each.automatic_tags('it')


def test_gateways_wait_for_a_subnet(project):
    admin = project.colleague('admin')
    source, let_go = network_with_late_subnet(admin, **{'router:external': True})
    router = admin.sdk.network.create_router().id
    new = waiting(
        admin,
        resource(
            'OS::Neutron::Router',
            external_gateway_info={
                'network': source['net'],
                'external_fixed_ips': [{'subnet': f'of-{admin.project_id}'}],
            },
        ),
    )
    old = waiting(
        admin,
        resource('OS::Neutron::RouterGateway', router_id=router, network=source['net']),
    )
    let_go()
    for stack in (new, old):
        stack.wait('CREATE_COMPLETE')
    for each in (new['it'], router):
        (address,) = admin.sdk.network.get_router(each).external_gateway_info[
            'external_fixed_ips'
        ]
        assert address['subnet_id'] == source['subnet']


def test_a_floating_ip_and_a_gateway_wait_for_a_router_interface(cloud, project):
    public = cloud.admin.sdk.network.create_network(is_router_external=True).id
    cloud.admin.sdk.network.create_subnet(
        network_id=public, cidr='198.51.100.0/24', ip_version=4
    )
    resources = {
        'net': resource('OS::Neutron::Net'),
        'subnet': resource('OS::Neutron::Subnet', network=NET, cidr='10.6.0.0/24'),
        'router': resource(
            'OS::Neutron::Router', external_gateway_info={'network': public}
        ),
        'link': resource(
            'OS::Neutron::RouterInterface',
            router={'get_resource': 'router'},
            subnet={'get_resource': 'subnet'},
        ),
    }
    source, let_go = held_back(project, resources, 'link')
    port = project.sdk.network.create_port(network_id=source['net']).id
    address = waiting(
        project,
        resource('OS::Neutron::FloatingIP', floating_network=public, port_id=port),
    )
    gateway = waiting(
        project,
        resource(
            'OS::Neutron::RouterGateway', router_id=source['router'], network=public
        ),
    )
    let_go()
    for stack in (address, gateway):
        stack.wait('CREATE_COMPLETE')
    assert project.sdk.network.get_ip(address['it']).port_id == port


def test_a_floating_ip_waits_for_no_interface_if_a_router_serves_its_subnet(
    cloud, project
):
    neutron = project.sdk.network
    network = neutron.create_network().id
    subnet = neutron.create_subnet(network_id=network, cidr='10.6.0.0/24', ip_version=4)
    router = neutron.create_router(external_gateway_info={'network_id': cloud.public})
    neutron.add_interface_to_router(router, subnet.id)
    link = resource(
        'OS::Neutron::RouterInterface',
        router=neutron.create_router().id,
        subnet=subnet.id,
    )
    other, _ = held_back(project, {'link': link}, 'link')
    port = neutron.create_port(network_id=network).id
    address = resource(
        'OS::Neutron::FloatingIP', floating_network='public', port_id=port
    )
    assert set(Stack(project, hot({'it': address})).events('it')) == {'state changed'}
    other.delete()


def test_within_one_stack_a_port_needs_no_subnet(project):
    stack = Stack(
        project,
        hot(
            {
                'net': resource('OS::Neutron::Net'),
                'port': resource('OS::Neutron::Port', network=NET),
            }
        ),
    )
    assert set(stack.events('port')) == {'state changed'}


@pytest.mark.restarts_heat
def test_the_wait_is_bounded(sandbox, project):
    with faults.reconfigured(sandbox, 'heat', settings='cross_stack_wait = 2\n'):
        source, let_go = network_with_late_subnet(project)
        port = resource('OS::Neutron::Port', network=source['net'])
        reason = Stack(project, hot({'it': port}), 'CREATE_FAILED').reason
        assert (
            f'Gave up after 2 s: network "{source["net"]}" still lacks the '
            f'OS::Neutron::Subnet "subnet" of stack "{source.name}"'
        ) in reason
        let_go()

        bare = Stack(project, hot({'net': resource('OS::Neutron::Net')}))
        stack = Stack(
            project, hot({'it': resource('OS::Neutron::Port', network=bare['net'])})
        )
        assert 'has no subnet' in stack.warnings('it')[0]


def test_the_dependency_list_shows_all_three_kinds(project):
    shared = {
        'firewall': resource('OS::Neutron::SecurityGroup'),
        'launch': stacks.launch_configuration(),
        'policy': resource('OS::Heat::AccessPolicy', AllowedResources=[]),
    }
    outputs = {
        'firewall': {'get_resource': 'firewall'},
        'launch': {'get_resource': 'launch'},
        'policy': {'get_attr': ['policy', 'Arn']},
    }
    source = Stack(project, hot(shared, outputs))
    resources = {
        'net': resource('OS::Neutron::Net'),
        'sub"net': resource('OS::Neutron::Subnet', network=NET, cidr='10.7.0.0/24'),
        'port': resource(
            'OS::Neutron::Port',
            network=NET,
            security_groups=[{'get_param': 'firewall'}],
        ),
        'group': stacks.scaling_group(
            LaunchConfigurationName={'get_param': 'launch'}, MinSize=0
        ),
        'user': {
            **resource('AWS::IAM::User', Policies=[{'get_param': 'policy'}]),
            'depends_on': 'net',
        },
    }
    parameters = {
        name: {'type': 'string', 'default': source.output(name)} for name in outputs
    }
    stack = Stack(project, hot(resources, parameters=parameters))

    rows = json.loads(
        project.openstack(
            'stack', 'dependency', 'list', stack.name, '-f', 'json'
        ).stdout
    )
    assert [tuple(row.values()) for row in rows] == [
        ('group', 'launch', source.name, 'cross-stack', 'LaunchConfigurationName'),
        ('port', 'firewall', source.name, 'cross-stack', 'security_groups'),
        ('port', 'net', stack.name, 'template', 'network'),
        ('port', 'sub"net', stack.name, 'implicit', ''),
        ('sub"net', 'net', stack.name, 'template', 'network'),
        ('user', 'net', stack.name, 'template', 'depends_on'),
        ('user', 'policy', source.name, 'cross-stack', 'Policies'),
    ]
    picture = project.openstack(
        'stack', 'dependency', 'list', stack.name, '--dot'
    ).stdout
    assert picture.startswith(f'digraph "{stack.name}" {{')
    assert r'"port" -> "sub\"net" [style=dashed' in picture
    assert f'"group" -> "{source.name}/launch" [style=bold' in picture
