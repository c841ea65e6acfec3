"""No zone and no network that the plugin chooses stops a group from scaling."""

from tests.functional.heat.test_groups import zones
from tests.support import stacks, traits
from tests.support.stacks import Stack, hot


def scaling(flavor='m1.small', **properties):
    return hot(
        {
            'launch': stacks.launch_configuration(InstanceType=flavor),
            'group': stacks.scaling_group({'a': '1'}, **properties),
            'up': stacks.scaling_policy(),
        }
    )


def test_a_member_that_its_zone_cannot_take_goes_to_another(cloud, project):
    flavor = traits.SpecialFlavor(project)
    flavor.allow_in('az1')
    both = Stack(project, scaling(flavor.name, VPCZoneIdentifier=[cloud.subnet]), None)
    only_az2 = Stack(project, scaling(flavor.name, AvailabilityZones=['az2']))
    both.wait('CREATE_COMPLETE')
    both.scale('up')
    assert list(zones(both).values()) == ['az1', 'az1']
    assert list(zones(only_az2).values()) == ['az1']
    assert [server.status for server in project.sdk.compute.servers()] == ['ACTIVE'] * 3
    assert len(list(project.sdk.network.ports(project_id=project.project_id))) == 3
    assert len(list(project.tags.list(key='a'))) == 3
    events = project.heat.events.list(both['group'])
    assert any('as az2 failed' in event.resource_status_reason for event in events)

    # The group counts its members where they really are.
    flavor.allow_in('az2')
    both.scale('up')
    assert sorted(zones(both).values()) == ['az1', 'az1', 'az2']


def test_a_network_with_the_default_name_stops_no_instance_and_moves_no_group(
    cloud, project
):
    def network_of(server):
        (port,) = neutron.ports(device_id=server)
        return port.network_id

    neutron = project.sdk.network
    group = Stack(project, scaling())
    own = neutron.create_network(name='private').id
    neutron.create_subnet(network_id=own, cidr='10.3.0.0/24', ip_version=4)
    single = Stack(project, hot({'box': stacks.instance()}))
    group.scale('up')
    assert network_of(single['box']) == own
    members = group.members('group').values()
    assert [network_of(member) for member in members] == [cloud.network] * 2


def test_a_group_with_a_subnet_needs_no_zones(cloud, project):
    template = scaling(AvailabilityZones=None, VPCZoneIdentifier=[cloud.subnet])
    assert len(Stack(project, template).members('group')) == 1
    refusal = stacks.refusal(project, scaling(AvailabilityZones=None))
    assert 'AvailabilityZones not assigned' in refusal
