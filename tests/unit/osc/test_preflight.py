"""The preflight's analysis of templates."""

import json
from unittest import mock

import pytest

from nova_tags.model.policies import Policy
from nova_tags.model.scope import ALL_PROJECTS, Scope
from nova_tags.osc import preflight
from nova_tags.osc.preflight.template import Template
from nova_tags.osc.preflight.template_checker import TemplateChecker
from tests.support import stacks
from tests.support.stacks import hot, instance, resource, resource_group, server

INDEX = '%index%'
ONE_TAG = {'Key': 'a', 'Value': '1'}
PICKED = {'get_param': ['names', INDEX]}
PARAMETERS = {
    'names': ('comma_delimited_list', 'ant,bee'),
    'blank': ('string', ''),
    'elsewhere': ('string', 'other-launch-abcdefghijkl'),
    'secret': ('string', '******'),
    'tags': ('json', '[{"Key": "aws:mine", "Value": "1"}]'),
    'off': ('boolean', 'False'),
}
CONDITIONS = {
    'first': {'equals': [INDEX, 0]},
    'later': {'not': 'first'},
    'never': {'and': [{'get_param': 'off'}, {'equals': [1, 1]}]},
}


def findings(subject, switch, stack_tags=(), registry=None, **others):
    body = hot(
        {'it': subject, **others},
        parameters={name: {'type': kind} for name, (kind, _) in PARAMETERS.items()},
        conditions=CONDITIONS,
    )
    values = {name: value for name, (_, value) in PARAMETERS.items()}
    template = Template(body, values, registry)
    found = TemplateChecker(template, stack_tags).check_resource(('it',), subject, 'it')
    return [f'{e.resource}: {e.effect}' for e in set(found) if e.switch == switch]


def references(name, **properties):
    return resource_group(2, server(name=name), **properties)


def group(tags=None, **properties):
    return stacks.scaling_group(tags, VPCZoneIdentifier=['s'], **properties)


def native_group(member):
    return resource('OS::Heat::AutoScalingGroup', resource=member)


@pytest.mark.parametrize(
    'name',
    [
        PICKED,
        {'list_join': ['-', ['web', PICKED]]},
        {'get_attr': ['ports', f'resource.{INDEX}']},
        {'Fn::Select': [INDEX, ['a', 'b']]},
        {'str_split': [',', 'a,b', INDEX]},
        {'digest': ['md5', INDEX]},
        {'if': [{'equals': [INDEX, 0]}, 'a', 'b']},
        {'if': ['later', 'a', 'b']},
        {'if': ['never', 'a', PICKED]},
        {'map_merge': [{f'key{INDEX}': 1}]},
        {'str_replace': {'template': 'x', 'params': {'x': PICKED}}},
    ],
)
@pytest.mark.parametrize('switch', ['on', 'off'])
def test_a_function_that_reads_the_index_changes_members(name, switch):
    (found,) = findings(references(name), switch)
    assert found.startswith('it: Functions')


@pytest.mark.parametrize(
    'name',
    [
        f'web{INDEX}',
        {f'key{INDEX}': 1},
        {'list_join': ['-', ['web', INDEX]]},
        {'str_replace': {'template': 'web-N', 'params': {'N': INDEX}}},
        {'str_replace': {'template': f'web-{INDEX}', 'params': {INDEX: 'x'}}},
        {'Fn::Replace': [{INDEX: 'x'}, INDEX]},
        {'Fn::Select': [0, [INDEX]]},
        {'if': ['never', PICKED, INDEX]},
    ],
)
def test_text_that_is_only_passed_along_changes_nothing(name):
    assert findings(references(name), 'on') == findings(references(name), 'off') == []


def test_only_the_groups_own_variable_counts():
    assert not findings(references(PICKED, index_var='N'), 'on')
    assert findings(references({'get_param': ['names', 'N']}, index_var='N'), 'on')
    assert not findings(native_group(server(name=PICKED)), 'on')


def test_stock_heat_fills_no_index_into_metadata():
    def with_metadata(value):
        return resource_group(1, server() | {'metadata': {'a': value}})

    assert findings(with_metadata({'list_join': ['', [INDEX]]}), 'on')
    assert not findings(with_metadata(INDEX), 'on')


def test_an_empty_group_has_no_member_to_change():
    assert not findings(resource_group(0, server(name=PICKED)), 'on')


def test_groups_are_followed_inwards():
    inner = references(PICKED)
    chain = resource(
        'OS::Heat::ResourceChain',
        resources=[inner['type']],
        resource_properties=inner['properties'],
    )
    (found,) = findings(native_group(chain), 'on')
    assert found.startswith('it/*/*: Functions get')


@pytest.mark.parametrize(
    ('tags', 'reason'),
    [
        ({'aws:mine': '1'}, 'aws:mine'),
        ({'get_param': 'tags'}, 'aws:mine'),
        ([{'Key': 'a', 'Value': 1}, {'Key': 'a', 'Value': 2}], 'given twice'),
        ({'k' * 129: ''}, 'the limit is 128'),
        (dict.fromkeys(map(str, range(51)), ''), 'at most 50'),
        ({'metering.a/b': '1'}, 'does not suit metadata'),
    ],
)
def test_tags_that_would_fail_validation(tags, reason):
    volume = stacks.volume(tags)
    if 'get_param' in tags:
        volume['properties']['Tags'] = tags
    (found,) = findings(volume, 'on')
    assert reason in found


def test_stack_tags_that_would_be_skipped():
    given = ['role=web', 'role=cache', 'aws:x=1', 'metering.a/b=7', 'fine=1', 'plain']
    reserved, metering, twice = sorted(findings(server(), 'on', given))
    assert 'aws:x=1' in reserved
    assert 'metering.a/b=7' in metering
    assert 'role=cache' in twice
    assert not findings(resource('OS::Heat::None'), 'on', given)
    assert not findings(server() | {'external_id': 'x'}, 'on', given)
    assert not findings(stacks.volume({'role': 'own'}), 'on', given[:2])


def test_a_guest_may_read_tags_in_metadata():
    for subject in instance({'role': 'web'}), group({'role': 'web'}):
        (found,) = findings(subject, 'on')
        assert 'A guest may read' in found
    for subject in instance(), instance({'metering.a': '1'}), stacks.volume({'a': '1'}):
        assert not findings(subject, 'on', ['env=prod'])


@pytest.mark.parametrize(
    ('subject', 'effect'),
    [
        (server(ec2_tags={}), 'property ec2_tags'),
        (resource_group(0, server(ec2_tags={'a': '1'})), 'it/*: Stock Heat refuses'),
        (resource('My::Server', ec2_tags={}), 'property ec2_tags'),
        (stacks.security_group({'a': '1'}), 'property Tags'),
        ({'Type': 'AWS::EC2::VPC', 'Properties': {'Tags': [ONE_TAG]}}, 'property Tags'),
        (stacks.volume({'a': 1.5}), 'unquoted fraction'),
        (group([{'Key': 'a', 'Value': '', 'PropagateAtLaunch': True}]), 'Propagate'),
        (instance(), 'default network'),
        (instance(SubnetId={'get_param': 'blank'}), 'default network'),
        (stacks.scaling_group(), 'default network'),
        (group(LaunchConfigurationName={'get_param': 'elsewhere'}), 'another stack'),
        (group(LoadBalancerNames=['lb', {'get_param': 'secret'}]), 'another stack'),
        (stacks.scaling_policy({'get_attr': ['nested', 'group']}), 'another stack'),
        (server(name={'get_attr': ['lb', 'Arn']}), 'attribute Arn'),
        (server(name={'Fn::GetAtt': ['zoned', 'AvailabilityZone']}), 'attribute Av'),
        (resource('OS::Neutron::Router', ec2_tags={}), 'property ec2_tags'),
        (resource_group(0, server(), ec2_tags={}), 'property ec2_tags'),
        (resource('AWS::EC2::InternetGateway', Tags=[ONE_TAG]), 'property Tags'),
        (resource('AWS::EC2::EIP', Tags=[]), 'property Tags'),
        (server(propagate_ec2_tags_to_volumes=False), 'property propagate'),
        (instance(SubnetId='s', PropagateTagsToVolumeOnCreation=1), 'property Prop'),
        (server(name={'get_attr': ['tier', 'group_name']}), 'attribute group_name'),
        (stacks.volume([{'if': ['never', {}, {'Ref': 'AWS::NoValue'}]}]), 'NoValue'),
        (stacks.volume([{'if': ['never', {}, None]}]), 'or null'),
    ],
)
def test_what_stock_heat_lacks(subject, effect):
    (found,) = off(subject)
    assert effect in found


@pytest.mark.parametrize(
    'subject',
    [
        server(),
        instance({'a': 1, 'b': True}, SubnetId={'get_param': 'secret'}),
        instance(NetworkInterfaces=[{'get_resource': 'port'}]),
        group(LoadBalancerNames=['lb', {'Ref': 'lb'}]),
        resource('AWS::IAM::User', Policies=[{'PolicyName': 'p', 'Document': {}}]),
        resource('nested.yaml', ec2_tags={'a': '1'}),
        resource('AWS::EC2::VPC', Tags=[]),
        resource('AWS::EC2::InternetGateway', Tags=[]),
        server(name={'get_attr': ['lb', 'DNSName']}),
        stacks.volume([{'if': ['never', {}]}]),
    ],
)
def test_what_stock_heat_has(subject):
    assert off(subject) == []


def off(subject):
    return findings(
        subject,
        'off',
        registry={'My::*': 'OS::Nova::*'},
        launch=stacks.launch_configuration(),
        lb=resource('AWS::ElasticLoadBalancing::LoadBalancer'),
        tier=native_group(server()),
        zoned=instance(AvailabilityZone='az1'),
    )


@pytest.mark.parametrize(
    'subject', [server(ec2_tags_guest_access=False), instance(MetadataOptions={})]
)
def test_stock_heat_has_no_guest_access(subject):
    name = list(subject['properties'])[-1]
    assert any(f'refuses the property {name}' in e for e in findings(subject, 'off'))


@pytest.mark.parametrize(('count', 'is_found'), [(48, False), (49, True), (50, True)])
def test_a_groups_two_metering_keys_count_towards_the_limit(count, is_found):
    subject = group({f'metering.k{number}': '' for number in range(count)})
    assert any('at most 50' in line for line in findings(subject, 'on')) is is_found


@pytest.mark.parametrize(
    ('subject', 'effect'),
    [
        (resource('NovaTags::AutomaticTags'), 'lacks the type'),
        (group(AvailabilityZones=None), 'requires the property AvailabilityZones'),
        (resource('OS::Neutron::ProviderNet', ec2_tags={'a': '1'}), 'ec2_tags'),
    ],
)
def test_what_only_the_plugin_accepts_is_found(subject, effect):
    assert effect in ' '.join(findings(subject, 'off'))


@pytest.mark.parametrize(
    ('stack_tags', 'is_found'), [([], True), (['env=prd'], True), (['env=prod'], False)]
)
def test_a_resource_that_breaks_an_enforced_policy_is_found(stack_tags, is_found):
    keys = {
        'env': {'required': True, 'values': ['prod']},
        'owner': {'required': True, 'default': '$user'},
    }
    policy = Policy('basics', None, {'projects': ['*'], 'keys': keys})
    subject = TemplateChecker(Template(hot({})), stack_tags, (), 'p', [policy])
    found = list(subject.check_resource(('it',), server(), 'it'))
    assert ["'basics'" in line.effect for line in found] == ([True] if is_found else [])


def record(**fields):
    return mock.Mock(to_dict=lambda: fields, **fields)


@pytest.mark.parametrize(
    ('scope', 'filters'), [(Scope('p'), {'tenant': 'p'}), (ALL_PROJECTS, {})]
)
def test_nested_stacks_and_the_files_of_empty_groups_are_read(scope, filters):
    tagged = hot({'box': server(ec2_tags={'a': '1'})})
    root = hot(
        {'nested': resource('a.yaml'), 'empty': resource_group(0, resource('a.yaml'))}
    )
    link = {'rel': 'nested', 'href': 'http://127.0.0.1/v1/p/stacks/child/2'}
    row = record(
        resource_name='nested',
        resource_type='a.yaml',
        physical_resource_id='2',
        links=[link],
    )
    heat = mock.Mock()
    heat.stacks.list.return_value = [record(stack_name='app', id='1', project='p')]
    heat.stacks.get.return_value = record(parameters={}, stack_status='CREATE_COMPLETE')
    heat.stacks.environment.return_value = {}
    heat.stacks.files.return_value = {'a.yaml': json.dumps(tagged)}
    heat.stacks.template = {'app/1': root, 'child/2': tagged}.get
    heat.resources.list = {'app/1': [row], 'child/2': []}.get

    found = preflight.check_stacks(heat, scope, ['on', 'off'])
    assert [
        (stack['id'], finding.resource, finding.switch) for stack, finding in found
    ] == [
        ('1', 'empty/*/box', 'off'),
        ('1', 'nested/box', 'off'),
    ]
    assert heat.stacks.list.call_args.kwargs['filters'] == filters
