"""Each reference is an output of one stack, and a parameter of another."""

from urllib import parse

import pytest
import requests
from botocore import auth, awsrequest, credentials

from tests.support import faults, stacks
from tests.support.cloud import wait_for
from tests.support.stacks import Stack, hot, resource

TARGET = {'get_param': 'target'}


def exporting(resources, value):
    return hot(resources, {'it': value})


def importing(resources, target, outputs=None):
    return hot(
        resources, outputs, parameters={'target': {'type': 'string', 'default': target}}
    )


def offer(user, target):
    """Make a stack of one resource, and return it with that resource's Ref."""
    stack = Stack(user, exporting({'it': target}, {'get_resource': 'it'}))
    return stack, stack.output('it')


def native_group(**properties):
    member = stacks.security_group({'a': '1'})
    return resource(
        'OS::Heat::AutoScalingGroup',
        min_size=1,
        max_size=9,
        resource=member,
        **properties,
    )


def native_policy(**properties):
    return resource(
        'OS::Heat::ScalingPolicy',
        auto_scaling_group_id=TARGET,
        adjustment_type='change_in_capacity',
        scaling_adjustment=1,
        **properties,
    )


def policy_stack(user, group, **properties):
    template = importing(
        {'up': native_policy(**properties)},
        group,
        {'url': {'get_attr': ['up', 'alarm_url']}},
    )
    return Stack(user, template)


def test_groups_use_another_stacks_launch_configuration(project):
    source, name = offer(project, stacks.launch_configuration(InstanceType='m1.large'))
    fixed = resource(
        'OS::Heat::InstanceGroup',
        LaunchConfigurationName=TARGET,
        AvailabilityZones=[],
        Size=1,
    )
    template = importing(
        {
            'scaling': stacks.scaling_group(LaunchConfigurationName=TARGET),
            'fixed': fixed,
        },
        name,
    )
    stack = Stack(project, template)
    servers = [
        r['Instances'][0] for r in project.ec2.describe_instances()['Reservations']
    ]
    assert [each['InstanceType'] for each in servers] == ['m1.large'] * 2

    source.update(
        exporting({'it': stacks.launch_configuration()}, {'get_resource': 'it'})
    )
    assert (
        f'LaunchConfigurationName "{name}" is not a launch configuration'
        in stacks.refusal(project, template)
    )
    stack.update(parameters={'target': source.output('it')})
    source.delete()
    stack.delete()


def test_a_launch_configuration_passes_in_and_out_of_nested_templates(project):
    def group(name):
        return stacks.scaling_group(LaunchConfigurationName=name, MinSize=0)

    template = hot(
        {
            'maker': {'type': 'maker.yaml'},
            'user': resource('user.yaml', target={'get_attr': ['maker', 'it']}),
            'group': group({'get_attr': ['maker', 'it']}),
        }
    )
    files = {
        'maker.yaml': exporting(
            {'it': stacks.launch_configuration()}, {'get_resource': 'it'}
        ),
        'user.yaml': importing({'group': group(TARGET)}, 'placeholder'),
    }
    stack = Stack(project, template, files=files)
    assert stack['group'] and stack.members('user')['group']


def test_a_bad_reference_names_the_property_and_the_value(cloud, owner, stranger):
    _, theirs = offer(stranger, stacks.launch_configuration())
    _, wrong_type = offer(owner, resource('AWS::IAM::User'))
    deleted_stack, deleted = offer(owner, stacks.launch_configuration())
    deleted_stack.delete()

    def refusal(user, value):
        group = stacks.scaling_group(LaunchConfigurationName=TARGET)
        message = stacks.refusal(user, importing({'group': group}, value))
        assert f'LaunchConfigurationName "{value}"' in message
        return message.replace(value, '')

    missing = refusal(owner, 'no-such-thing')
    assert 'does not exist' in missing
    assert (
        refusal(owner, deleted)
        == refusal(owner, theirs)
        == refusal(cloud.admin, theirs)
        == missing
    )
    assert 'it is the AWS::IAM::User "it"' in refusal(owner, wrong_type)


def test_a_reference_that_fits_two_resources_is_ambiguous(project):
    first, handle = offer(project, resource('OS::Heat::WaitConditionHandle'))
    twin = {'type': 'OS::Heat::WaitConditionHandle', 'external_id': handle}
    second = Stack(project, hot({'twin': twin}))
    waiter = resource('OS::Heat::WaitCondition', handle=TARGET, timeout=60)
    reason = Stack(project, importing({'wait': waiter}, handle), 'CREATE_FAILED').reason
    assert f'handle "{handle}" is ambiguous' in reason
    assert first.name in reason and second.name in reason


def test_an_aws_policy_scales_another_stacks_group_with_cooldown(project):
    resources = {
        'launch': stacks.launch_configuration(),
        'group': stacks.scaling_group({'a': '1'}),
    }
    source = Stack(project, exporting(resources, {'get_resource': 'group'}))
    policy = stacks.scaling_policy(TARGET, Cooldown=3600)
    stack = Stack(
        project,
        importing({'up': policy}, source.output('it'), {'url': {'get_resource': 'up'}}),
    )
    stacks.signal(stack.output('url'))
    wait_for(lambda: 'No signal details provided' in stack.events('up'))
    first, second = (
        project.tags.get('instance', each) for each in source.members('group').values()
    )
    assert first == second
    assert first.items() >= {'a': '1', **source.automatic_tags('group')}.items()

    # Only the log tells of a signal that comes too soon.
    log = project.cloud.sandbox.log_file('heat')
    earlier = log.read_text().count('is in cooldown')
    stacks.signal(stack.output('url'))
    wait_for(lambda: log.read_text().count('is in cooldown') > earlier)
    assert len(source.members('group')) == 2


def test_a_native_policy_waits_out_an_update_and_outlives_its_group(project):
    source, group = offer(project, native_group())
    stack = policy_stack(project, group)
    url = stack.output('url')

    handle = resource('OS::Heat::WaitConditionHandle')
    wait = resource(
        'OS::Heat::WaitCondition', handle={'get_resource': 'handle'}, timeout=300
    )
    source.update(
        hot({'it': native_group(), 'handle': handle, 'wait': wait}), expect=None
    )
    stacks.signal(url)
    assert 'UPDATE_IN_PROGRESS' in wait_for(lambda: stack.warnings('up'))[0]
    source.wait_for_resource('wait', 'CREATE_IN_PROGRESS')
    project.heat.resources.signal(source.path, 'handle', {'status': 'SUCCESS'})
    source.wait('UPDATE_COMPLETE')
    assert len(source.members('it')) == 1

    stacks.signal(url)
    source.wait_for_size('it', 2)
    assert len(list(project.tags.list(key='a'))) == 2
    wait_for(lambda: 'No signal details provided' in stack.events('up'))

    source.delete()
    stacks.signal(url)
    wait_for(
        lambda: any(
            f'auto_scaling_group_id "{group}"' in each for each in stack.warnings('up')
        )
    )
    stack.delete()


def scale_a_colleagues_group(user):
    watcher = {
        **stacks.instance(),
        'metadata': {'size': {'get_attr': ['it', 'current_size']}},
    }
    resources = {
        'it': native_group(),
        'own': stacks.scaling_policy({'get_resource': 'it'}),
        'watcher': watcher,
    }
    source = Stack(user, exporting(resources, {'get_resource': 'it'}))
    policy_stack(user.colleague('manager'), source.output('it')).scale('up')
    assert len(source.members('it')) == 2
    assert user.heat.resources.metadata(source.path, 'watcher') == {'size': 2}

    # The group's stack still has its own stored credentials.
    source.scale('own')
    source.update()
    assert len(source.members('it')) == 3


def test_a_colleagues_policy_scales_a_group_and_refreshes_its_stack(project):
    scale_a_colleagues_group(project)


@pytest.mark.restarts_heat
def test_a_colleagues_policy_spares_credentials_that_can_be_redelegated(
    sandbox, project
):
    settings = (
        '[DEFAULT]\nreauthentication_auth_method = trusts\n'
        'allow_trusts_redelegation = true\n'
    )
    with faults.appended(sandbox, {'heat': settings}):
        scale_a_colleagues_group(project)


def test_a_policy_cannot_reach_another_projects_group(cloud, project, stranger):
    _, group = offer(project, native_group())
    for outsider in (stranger, cloud.admin):
        stack = Stack(
            outsider, importing({'up': native_policy()}, group), 'CREATE_FAILED'
        )
        assert (
            'is not a scaling group in this project: it does not exist' in stack.reason
        )


def key_resources(user):
    return {'key': resource('AWS::IAM::AccessKey', UserName=user)}, {
        'access': {'get_resource': 'key'},
        'secret': {'get_attr': ['key', 'SecretAccessKey']},
    }


def describe(keys, stack, name):
    """Ask Heat's CFN API about a resource, as cfn-hup does; return the status."""
    parameters = {
        'Action': 'DescribeStackResource',
        'StackName': stack.name,
        'LogicalResourceId': name,
    }
    request = awsrequest.AWSRequest(
        'GET', stack.user.cloud.sandbox.url('cfn') + '/v1/', params=parameters
    )
    auth.SigV2Auth(credentials.Credentials(*keys)).add_auth(request)
    return requests.get(request.prepare().url, timeout=60).status_code


def keys_of(stack):
    return stack.output('access'), stack.output('secret')


GUARDED = {
    'open': resource('OS::Heat::None'),
    'closed': resource('OS::Heat::None'),
    'policy': resource('OS::Heat::AccessPolicy', AllowedResources=['open']),
}


def test_a_key_for_another_stacks_user_signs_requests_that_heat_accepts(project):
    own_key, outputs = key_resources({'get_resource': 'user'})
    resources = {
        **GUARDED,
        **own_key,
        'user': resource('AWS::IAM::User', Policies=['policy']),
    }
    source = Stack(project, hot(resources, {**outputs, 'it': {'get_resource': 'user'}}))
    key, outputs = key_resources(TARGET)
    first, second = (
        Stack(project, importing(key, source.output('it'), outputs)) for _ in range(2)
    )
    keys = keys_of(first)
    for each in (keys_of(source), keys):
        assert (describe(each, source, 'open'), describe(each, source, 'closed')) == (
            200,
            403,
        )

    first.delete()
    assert describe(keys, source, 'open') != 200
    assert (
        describe(keys_of(second), source, 'open')
        == describe(keys_of(source), source, 'open')
        == 200
    )
    source.delete()
    second.delete()


def test_a_user_gets_what_another_stacks_policy_allows(cloud, project):
    def guarded(allowed):
        policy = resource('OS::Heat::AccessPolicy', AllowedResources=[allowed])
        return exporting({**GUARDED, 'policy': policy}, {'get_attr': ['policy', 'Arn']})

    source = Stack(project, guarded('open'))
    key, outputs = key_resources({'get_resource': 'user'})
    resources = {
        **key,
        'open': GUARDED['open'],
        'user': resource('AWS::IAM::User', Policies=[TARGET]),
    }
    stack = Stack(project, importing(resources, source.output('it'), outputs))
    keys = keys_of(stack)
    assert (describe(keys, source, 'open'), describe(keys, source, 'closed')) == (
        200,
        403,
    )
    assert describe(keys, stack, 'open') != 200
    source.update(guarded('closed'))
    assert (describe(keys, source, 'open'), describe(keys, source, 'closed')) == (
        403,
        200,
    )

    mixed = {**GUARDED, 'user': resource('AWS::IAM::User', Policies=[TARGET, 'policy'])}
    assert (
        'confines'
        in Stack(project, importing(mixed, source.output('it')), 'CREATE_FAILED').reason
    )

    user_id = stack['user']
    source.delete()
    stack.delete()
    assert cloud.admin.sdk.identity.find_user(user_id) is None


def test_a_policys_ref_works_while_it_is_unambiguous_and_then_stays_bound(project):
    def consumer(name):
        key, outputs = key_resources({'get_resource': 'user'})
        user = resource('AWS::IAM::User', Policies=[TARGET])
        return importing({**key, 'user': user}, name, outputs)

    provider = exporting(GUARDED, {'get_resource': 'policy'})
    source = Stack(project, provider)
    stack = Stack(project, consumer(source.output('it')))
    twin = Stack(project, provider)
    stack.update()
    stack.act('suspend')
    stack.act('resume')
    # Keystone revokes the tokens that it issues in the second of the suspension.
    wait_for(lambda: describe(keys_of(stack), source, 'open') == 200, 5)
    assert describe(keys_of(stack), twin, 'open') != 200

    ambiguous = stacks.refusal(project, consumer('policy'))
    assert 'is ambiguous' in ambiguous and twin.name in ambiguous
    for refusal in ambiguous, stacks.refusal(project, consumer('misspelt')):
        assert "Pass the target's Arn" in refusal


def test_a_policys_arn_also_works_within_its_stack(project):
    key, outputs = key_resources({'get_resource': 'user'})
    user = resource('AWS::IAM::User', Policies=[{'get_attr': ['policy', 'Arn']}])
    stack = Stack(project, hot({**GUARDED, **key, 'user': user}, outputs))
    assert (
        describe(keys_of(stack), stack, 'open'),
        describe(keys_of(stack), stack, 'closed'),
    ) == (200, 403)


def test_a_port_takes_another_stacks_security_group(project):
    _, group = offer(project, resource('OS::Neutron::SecurityGroup'))
    port = resource('OS::Neutron::Port', network='private', security_groups=[TARGET])
    stack = Stack(project, importing({'port': port}, group))
    assert project.sdk.network.get_port(stack['port']).security_group_ids == [group]


@pytest.mark.parametrize('aws', [True, False], ids=['aws', 'native'])
def test_a_wait_condition_waits_on_another_stacks_handle(project, stranger, aws):
    source, handle = offer(
        project,
        resource(
            'AWS::CloudFormation::WaitConditionHandle'
            if aws
            else 'OS::Heat::WaitConditionHandle'
        ),
    )
    if aws:
        wait = resource(
            'AWS::CloudFormation::WaitCondition', Handle=TARGET, Timeout=200
        )
    else:
        wait = resource('OS::Heat::WaitCondition', handle=TARGET, timeout=200)
    template = importing(
        {'wait': wait},
        handle,
        {'data': {'get_attr': ['wait', 'Data' if aws else 'data']}},
    )
    stack = Stack(project, template, None)

    reason = Stack(stranger, template, 'CREATE_FAILED').reason
    assert (
        f'"{handle.partition("?")[0]}" is not a wait condition handle in this project'
        in reason
    )
    assert 'Signature' not in reason

    stack.wait_for_resource('wait', 'CREATE_IN_PROGRESS')
    if aws:
        signal = {'Status': 'SUCCESS', 'Reason': 'r', 'UniqueId': '1', 'Data': 'done'}
        requests.put(handle, json=signal, timeout=60).raise_for_status()
    else:
        project.heat.resources.signal(source.path, 'it', {'data': 'done'})
    stack.wait('CREATE_COMPLETE')
    assert stack.output('data') == '{"1": "done"}'
    source.delete()
    stack.delete()


def test_another_stacks_load_balancer_follows_scaling(project):
    def balancer_template(note):
        listeners = [{'InstancePort': 80, 'LoadBalancerPort': 80, 'Protocol': 'HTTP'}]
        balancer = resource(
            'AWS::ElasticLoadBalancing::LoadBalancer',
            AvailabilityZones=['az1'],
            Listeners=listeners,
        )
        outputs = {'it': {'get_attr': ['lb', 'Arn']}, 'ref': {'get_resource': 'lb'}}
        return hot({'lb': {**balancer, 'metadata': {'note': note}}}, outputs)

    def balanced():
        metadata = project.heat.resources.metadata(source['lb'], 'LB_instance')
        text = metadata['AWS::CloudFormation::Init']['config']['files'][
            '/etc/haproxy/haproxy.cfg'
        ]['content']
        return sorted(
            line.split()[2].removesuffix(':80')
            for line in text.splitlines()
            if ' server server' in line
        )

    def addresses(*group_stacks):
        servers = [
            each for stack in group_stacks for each in stack.members('group').values()
        ]
        return sorted(
            project.server(each)['addresses']['private'][0]['addr'] for each in servers
        )

    source = Stack(project, balancer_template('first'))
    assert source.output('ref') == 'lb'
    resources = {
        'launch': stacks.launch_configuration(),
        'group': stacks.scaling_group(LoadBalancerNames=[TARGET]),
        'up': stacks.scaling_policy(),
    }
    template = importing(
        resources, source.output('it'), {'url': {'get_resource': 'up'}}
    )
    green = Stack(project, template)
    colleague = project.colleague('member')
    blue = Stack(colleague, template, parameters={'target': source.output('ref')})
    # It makes the Ref ambiguous, but only for a new group.
    Stack(project, balancer_template('twin'))
    refusal = stacks.refusal(project, template, parameters={'target': 'lb'})
    assert "Pass the target's Arn" in refusal
    blue.scale('up')
    blue.update()
    assert balanced() == addresses(blue, green)
    assert len(balanced()) == 3

    source.update(balancer_template('second'))
    assert balanced() == addresses(blue, green)
    blue.delete()
    assert balanced() == addresses(green)
    source.delete()
    green.delete()
    assert 'LoadBalancerNames "arn:' in stacks.refusal(project, template)


def alarm(action):
    return resource('OS::Aodh::EventAlarm', event_type='*', alarm_actions=[action])


def alarm_actions(stack):
    url = f'{stack.user.cloud.sandbox.url("aodh")}/v2/alarms/{stack["alarm"]}'
    return stack.user.sdk.session.get(url).json()['alarm_actions']


def test_an_alarm_holds_another_stacks_url_which_scales_the_group(project):
    source, group = offer(project, native_group())
    url = policy_stack(project, group).output('url')
    stack = Stack(project, importing({'alarm': alarm(TARGET)}, url))
    assert (alarm_actions(stack), stack.warnings('alarm')) == ([url], [])
    stacks.signal(alarm_actions(stack)[0])
    source.wait_for_size('it', 2)


def test_a_bare_name_in_an_alarm_works_with_a_warning_or_is_an_error(project):
    resources = {
        'group': native_group(),
        'up': stacks.scaling_policy(),
        'alarm': alarm('up'),
    }
    stack = Stack(project, hot(resources))
    (action,) = alarm_actions(stack)
    assert parse.unquote(parse.urlsplit(action).path).endswith(
        f'{stack.id}/resources/up'
    )
    assert '{get_attr: [up, AlarmUrl]}' in stack.warnings('alarm')[0]
    assert 'alarm_actions "upp" is neither a URL nor' in stacks.refusal(
        project, hot({'alarm': alarm('upp')})
    )
