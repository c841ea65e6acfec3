"""Switching the plugin on or off harms no stack.

Each story is a generator that runs in three parts, all stories side by side: with the
plugin, on stock Heat, and with the plugin again. So they share two restarts of Heat.
"""

import concurrent.futures
import contextlib
import dataclasses
import json
import traceback
from collections.abc import Callable

import pytest

from tests.support import faults, lives, stacks
from tests.support.stacks import Stack, hot, resource, resource_group, server

pytestmark = pytest.mark.restarts_heat

NO_PORT_DELETE = 'stock Heat lets no member delete an instance that has a SubnetId'
MENDED_TAG = "the first member's metering tags change in place, to the group's Ref"


@dataclasses.dataclass
class Row:
    resources: dict
    # Arguments of the stack's creation.
    given: dict = dataclasses.field(default_factory=dict)
    # Done to the stack's first server, behind Heat's back.
    damage: Callable | None = None
    # The steps at which the plugin may differ from stock Heat, and why.
    differences: dict = dataclasses.field(default_factory=dict)
    # The steps that a sound stack fails with and without the plugin, and why.
    failures: dict = dataclasses.field(default_factory=dict)
    role: str = 'member'
    # The resources of a later template, which replaces a server.
    replacing: dict | None = None
    # Whether someone changes a server's tag by hand before each check.
    drifts: bool = False
    # Whether another user of the project takes every step after the create.
    is_handed_over: bool = False
    # Whether the stack, with the plugin on, breaks a policy that is newer than it.
    breaks_policy: bool = False


def ref(name):
    return {'get_resource': name}


def native_group(member, size=1):
    def policy(change):
        return resource(
            'OS::Heat::ScalingPolicy',
            auto_scaling_group_id=ref('group'),
            adjustment_type='change_in_capacity',
            scaling_adjustment=change,
        )

    group = resource(
        'OS::Heat::AutoScalingGroup', min_size=size, max_size=3, resource=member
    )
    return {'group': group, 'out': policy(1), 'in': policy(-1)}


def aws_group(subnet, tags, **properties):
    shrink = stacks.scaling_policy()
    shrink['properties']['ScalingAdjustment'] = -1
    return {
        'launch': stacks.launch_configuration(),
        'group': stacks.scaling_group(tags, VPCZoneIdentifier=[subnet], **properties),
        'out': stacks.scaling_policy(),
        'in': shrink,
    }


def deleted(user, server_id):
    user.delete_server(server_id)


def locked(user, server_id):
    user.sdk.compute.lock_server(server_id)


def rescued(user, server_id):
    user.sdk.compute.rescue_server(server_id)
    user.wait_for_server(server_id, 'RESCUE')


def table(subnet):
    firewall = stacks.security_group()
    numbered = server(user_data={'list_join': ['=', ['number', '%index%']]})
    metered = {'tags': 'metering.team=blue'}
    frozen = {'restricted_actions': ['update', 'replace']}

    def on_a_port(user_data):
        box = server(user_data=user_data, networks=[{'port': ref('port')}])
        return {'port': resource('OS::Neutron::Port', network='private'), 'box': box}

    return {
        'deletion policies': Row(
            {
                policy: server() | {'deletion_policy': policy}
                for policy in ('Snapshot', 'Retain')
            },
            {'tags': 'env=prod'},
            drifts=True,
        ),
        'a second user under an enforced policy': Row(
            on_a_port('1') | native_group(server()),
            {'tags': 'env=prod'},
            replacing=on_a_port('2') | native_group(server()),
            drifts=True,
            is_handed_over=True,
            breaks_policy=True,
        ),
        'odd stack tags': Row(
            {'box': server()},
            {'tags': 'role=web,role=cache,metering.cost/center=7,aws:x=1,plain'},
        ),
        'restricted actions': Row(
            {'box': server(), 'firewall': firewall},
            {
                'environment': {'resource_registry': {'resources': {'*': frozen}}},
                **metered,
            },
            failures={'restore': "it updates the server's image"},
        ),
        'instance with a subnet': Row(
            {'box': stacks.instance({'role': 'web'}, SubnetId=subnet)},
            differences={'delete': NO_PORT_DELETE},
        ),
        # As an admin, or stock Heat could not scale in.
        'AWS scaling group': Row(
            aws_group(subnet, {'role': 'web'}),
            role='admin',
            differences={
                'update': MENDED_TAG,
                'out': MENDED_TAG,
                'restore': 'stock Heat then fails to find the launch configuration',
            },
        ),
        'scaling group of nested templates': Row(
            native_group(resource('member.yaml')),
            {'files': {'member.yaml': hot({'inner': resource_group(1, numbered)})}},
        ),
        'chain': Row(
            {
                'chain': resource(
                    'OS::Heat::ResourceChain',
                    resources=[firewall['type']],
                    resource_properties=firewall['properties'],
                )
            }
        ),
        'volume': Row(
            {'disk': resource('OS::Cinder::Volume', size=1)},
            metered,
        ),
        'networking': Row(
            {
                'vpc': resource('AWS::EC2::VPC', CidrBlock='10.9.0.0/16'),
                'subnet': resource(
                    'AWS::EC2::Subnet', VpcId=ref('vpc'), CidrBlock='10.9.1.0/24'
                ),
                'nic': resource('AWS::EC2::NetworkInterface', SubnetId=ref('subnet')),
                'port': resource('OS::Neutron::Port', network='private'),
                'net': resource('OS::Neutron::Net'),
                'range': resource(
                    'OS::Neutron::Subnet', network=ref('net'), cidr='10.9.2.0/24'
                ),
                'rules': resource('OS::Neutron::SecurityGroup'),
                'router': resource('OS::Neutron::Router'),
                'address': resource(
                    'OS::Neutron::FloatingIP', floating_network='public'
                ),
            }
        ),
        'deleted server': Row({'box': server()}, metered, deleted),
        'locked member': Row({'fixed': resource_group(1, server())}, metered, locked),
        'rescued member': Row(native_group(server()), metered, rescued),
    }


def the_same_life(user, row):
    yield
    replacing = row.replacing and hot(row.replacing)
    copies = [
        lives.Life(user, hot(row.resources), row.damage, replacing, **row.given)
        for _ in range(2)
    ]
    for each in copies:
        each.begin()
        if row.is_handed_over:
            each.hand_over(user.colleague('member'))
    stock = copies[0].live(row.drifts)
    yield
    if row.breaks_policy:
        stacks.enforce(user, {'owner': {'required': True}})
    ours = copies[1].live(row.drifts)

    if not row.damage:
        failed = {k: v.reason for k, v in ours.items() if 'COMPLETE' not in v.status}
        assert failed.keys() == row.failures.keys(), str(failed)
    for step in row.differences.keys() - {'delete'}:
        assert ours[step].servers == stock[step].servers, step
    differing = {step for step in stock | ours if stock.get(step) != ours.get(step)}
    assert differing == set(row.differences), '\n'.join(
        f'{step}:\n  stock {stock.get(step)}\n  ours  {ours.get(step)}'
        for step in stock | ours
        if step in differing
    )


def preflight(user, *arguments, status):
    result = user.openstack(
        'stack', 'preflight', '-f', 'json', *arguments, status=status
    )
    return json.loads(result.stdout)


def places(findings):
    return {(each['Stack'], each['Resource'], each['Switch']) for each in findings}


def switching_on(cloud):
    """What the preflight lists on stock Heat changes, and nothing else does."""

    def values():
        inner = user.heat.resources.list(stack.path, nested_depth=3)
        return {
            each.parent_resource: user.heat.resources.get(
                each.stack_name, each.resource_name
            ).attributes['output']
            for each in inner
            if each.resource_type == 'OS::Heat::TestResource'
        }

    def group(value):
        return resource_group(1, resource('OS::Heat::TestResource', value=value))

    user = cloud.new_member()
    yield
    inner = hot(
        {
            'picked': group({'get_param': ['names', '%index%']}),
            'joined': group({'list_join': ['-', ['web', '%index%']]}),
        },
        parameters={'names': {'type': 'json', 'default': ['ant']}},
    )
    stack = Stack(
        user, hot({'deep': resource('inner.yaml')}), files={'inner.yaml': inner}
    )
    disk = {'image': 'F19-x86_64', 'volume_size': 1}
    booted = server(
        image=None, block_device_mapping_v2=[disk], networks=[{'network': 'private'}]
    )
    old = Stack(user, hot({'box': booted}))
    firewall = hot({'firewall': stacks.security_group()})
    odd = Stack(user, firewall, tags='role=web,role=cache')
    Stack(user, firewall, tags='role=web')
    invalid = Stack(user, hot({'disk': stacks.volume({'aws:mine': '1'})}))
    assert places(preflight(user, '--switch', 'on', status=1)) == {
        (stack.name, 'deep/picked', 'on'),
        (odd.name, '', 'on'),
        (invalid.name, 'disk', 'on'),
    }
    assert values() == {'picked': '', 'joined': 'web-0'}
    yield
    stack.update()
    assert values() == {'picked': 'ant', 'joined': 'web-0'}
    user.sdk.compute.create_volume_attachment(old['box'], user.create_volume())
    old.update()
    tagged = user.tags.list(key=stacks.ROOT_STACK_NAME, value=old.name)
    assert sorted(each.resource_type for each in tagged) == [
        'instance',
        'network-interface',
        'volume',
    ]
    odd.update()
    assert 'skipping the stack tag' in odd.warnings('firewall')[0]
    with pytest.raises(Exception, match='aws:mine'):
        invalid.update()


def backing_out(cloud):
    """Follows "Backing out" in docs/install.md."""

    def template(ours):
        firewall = stacks.security_group({'a': '1'} if ours else None)
        if ours:
            role = {'get_param': ['roles', '%index%']}
            member = server(ec2_tags={'a': '1'}, user_data=role)
        else:
            member = server(user_data='none', user_data_update_policy='IGNORE')
        rolling = {'update_policy': {'rolling_update': {'max_batch_size': 1}}}
        tier = {'tier': 'web'} if ours else None
        return hot(
            {
                'fixed': resource_group(2, member, ec2_tags=tier) | rolling,
                **native_group(firewall),
            },
            parameters={'roles': {'type': 'json', 'default': ['web', 'cache']}},
        )

    def aws_template(ours):
        tag = {'Key': 'a', 'Value': '1.5'}
        if ours:
            tag |= {'Value': 1.5, 'PropagateAtLaunch': True}
        elsewhere = {'LaunchConfigurationName': launch.output('ref')} if ours else {}
        return hot(aws_group(cloud.subnet, [tag], **elsewhere))

    def members():
        return native.members('fixed'), native.members('group'), aws.members('group')

    user = cloud.new_member()
    native = Stack(user, template(ours=True), None)
    launch = Stack(
        user, hot({'launch': stacks.launch_configuration()}, {'ref': ref('launch')})
    )
    aws = Stack(user, aws_template(ours=True))
    native.wait('CREATE_COMPLETE')
    before = members()
    assert places(preflight(user, '--switch', 'off', status=1)) == {
        (native.name, 'fixed', 'off'),
        (native.name, 'fixed/*', 'off'),
        (native.name, 'group/*', 'off'),
        (aws.name, 'group', 'off'),
        (aws.name, 'group/*', 'off'),
    }
    native.update(template(ours=False), None)
    aws.update(aws_template(ours=False))
    native.wait('UPDATE_COMPLETE')
    assert preflight(user, '--switch', 'off', status=0) == []
    yield
    for stack in native, aws:
        stack.update()
    assert members() == before
    for stack in native, aws:
        user.heat.resources.signal(stack.path, 'out')
        stack.wait_for_size('group', 2)
    yield


def stories(cloud):
    member = cloud.new_member()
    users = {'member': member, 'admin': member.colleague('admin')}
    return {
        'switching on': switching_on(cloud),
        'backing out': backing_out(cloud),
        **{
            name: the_same_life(
                cloud.new_member() if row.breaks_policy else users[row.role], row
            )
            for name, row in table(cloud.subnet).items()
        },
    }


@pytest.fixture(scope='module')
def failures(request, sandbox, cloud):
    """Run the selected stories, and return the traceback of each that fails."""
    selected = {
        item.callspec.params['story']
        for item in request.session.items
        if item.originalname == test_switching_harms_no_stack.__name__
    }
    running = {
        name: story for name, story in stories(cloud).items() if name in selected
    }
    tracebacks = {}

    def advance(name):
        try:
            with contextlib.suppress(StopIteration):
                next(running[name])
        except (Exception, pytest.fail.Exception):
            tracebacks[name] = traceback.format_exc()

    def advance_all():
        with concurrent.futures.ThreadPoolExecutor(len(running)) as pool:
            list(pool.map(advance, running))

    advance_all()
    with faults.reconfigured(sandbox, 'heat', ours=False):
        advance_all()
    advance_all()
    return {name: tracebacks.get(name) for name in running}


@pytest.mark.parametrize('story', ['switching on', 'backing out', *table('a subnet')])
def test_switching_harms_no_stack(failures, story):
    if failures[story]:
        pytest.fail(failures[story], pytrace=False)
