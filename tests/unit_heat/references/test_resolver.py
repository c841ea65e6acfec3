import pytest
from heat.engine.resources.aws.autoscaling import launch_config
from heat.engine.resources.openstack.heat import access_policy

from heat_plugins.references import resolver

LAUNCH = {
    'type': 'AWS::AutoScaling::LaunchConfiguration',
    'properties': {'ImageId': 'image', 'InstanceType': 'flavor'},
}
POLICY = {'type': 'OS::Heat::AccessPolicy', 'properties': {'AllowedResources': []}}
NONE = {'type': 'OS::Heat::None'}

TO_LAUNCH = resolver.Reference('Launch', launch_config.LaunchConfiguration, 'a launch')
TO_POLICY = resolver.Reference(
    'Policy',
    access_policy.AccessPolicy,
    'a policy',
    resolver.CHANGE,
    has_logical_ref=True,
)


@pytest.fixture
def referrer(store_stack):
    """A resource that a user is creating."""
    return store_stack('app', {'referrer': NONE}, status='IN_PROGRESS')['referrer']


def stored_launch(store_stack, **options):
    launch = store_stack('shared-base', {'my-launch': LAUNCH}, **options)['my-launch']
    # As in Heat, it has no physical id, and its Ref is its physical name.
    launch.resource_id_set(None)
    return launch


def test_a_target_is_found_by_its_physical_id(store_stack, referrer):
    launch = store_stack('base', {'launch': LAUNCH})['launch']
    assert TO_LAUNCH.resolve(referrer, launch.resource_id).id == launch.id


@pytest.mark.parametrize(
    'reference', [resolver.arn_of, lambda target: target.FnGetRefId()]
)
def test_a_target_is_found_by_its_arn_or_physical_name(
    store_stack, referrer, reference
):
    launch = stored_launch(store_stack)
    assert TO_LAUNCH.resolve(referrer, reference(launch)).id == launch.id


def test_the_name_of_a_replaced_target_finds_nothing(store_stack, referrer):
    stored_launch(store_stack)
    with pytest.raises(resolver.BadReference, match='deleted or replaced'):
        TO_LAUNCH.resolve(referrer, 'shared-base-my-launch-abcdefghijkl')


@pytest.mark.parametrize(
    'reference', [resolver.arn_of, lambda target: target.FnGetRefId()]
)
def test_not_even_an_admin_reaches_another_project(store_stack, referrer, reference):
    launch = stored_launch(store_stack, is_foreign=True)
    with pytest.raises(resolver.BadReference, match='does not exist'):
        TO_LAUNCH.resolve(referrer, reference(launch))
    assert TO_LAUNCH.find(referrer, reference(launch)) is None


def test_a_target_of_another_type_is_described(store_stack, referrer):
    policy = store_stack('base', {'policy': POLICY})['policy']
    expected = (
        'is not a launch: it is the OS::Heat::AccessPolicy "policy" of stack "base"'
    )
    with pytest.raises(resolver.BadReference, match=expected):
        TO_LAUNCH.resolve(referrer, resolver.arn_of(policy))


def test_a_deleted_target_is_not_found(store_stack, referrer):
    launch = stored_launch(store_stack)
    launch.action = launch.DELETE
    launch.store()
    assert TO_LAUNCH.find(referrer, resolver.arn_of(launch)) is None


def test_heats_policy_decides_who_may_change_a_target(store_stack, referrer, denied):
    base = store_stack('base', {'launch': LAUNCH, 'policy': POLICY})
    denied.add(resolver.CHANGE)
    assert TO_LAUNCH.resolve(referrer, resolver.arn_of(base['launch'])).name == 'launch'
    for reference in 'policy', resolver.arn_of(base['policy']):
        with pytest.raises(resolver.BadReference, match='does not allow stacks:update'):
            TO_POLICY.resolve(referrer, reference)


def test_a_logical_name_in_two_stacks_is_ambiguous(store_stack, referrer):
    store_stack('one', {'policy': POLICY})
    store_stack('two', {'policy': POLICY})
    with pytest.raises(resolver.BadReference, match=r'ambiguous.*"one".*"two".*Arn'):
        TO_POLICY.resolve(referrer, 'policy')


def test_a_later_resource_of_the_same_name_displaces_no_target(store_stack, referrer):
    first = store_stack('one', {'policy': POLICY})['policy']
    assert TO_POLICY.resolve(referrer, 'policy').id == first.id
    assert referrer.data() == {'reference:Policy:policy': resolver.arn_of(first)}
    store_stack('two', {'policy': POLICY})
    assert TO_POLICY.resolve(referrer, 'policy').id == first.id


def test_only_a_create_or_an_update_chooses_a_target(store_stack, referrer):
    store_stack('base', {'policy': POLICY})
    referrer.status = referrer.COMPLETE
    with pytest.raises(resolver.BadReference, match='any longer'):
        TO_POLICY.resolve(referrer, 'policy')


def test_an_error_leaves_out_the_signature_of_a_url(referrer):
    with pytest.raises(resolver.BadReference) as refusal:
        TO_LAUNCH.resolve(referrer, 'http://127.0.0.1/handle?Signature=secret')
    assert '"http://127.0.0.1/handle"' in str(refusal.value)
    assert 'secret' not in str(refusal.value)


def test_an_arn_means_a_logical_name_only_in_its_own_stack(store_stack):
    one, two = (store_stack(name, {'policy': POLICY}) for name in ('one', 'two'))
    arn = resolver.arn_of(one['policy'])
    assert resolver.name_in_stack(one, arn) == 'policy'
    assert resolver.name_in_stack(two, arn) is None


def test_stock_code_sees_a_target_in_its_own_stack_for_a_while(store_stack, referrer):
    launch, own = stored_launch(store_stack), referrer.stack
    with resolver.as_if_in_own_stack(referrer, {'ref': launch}):
        assert (
            referrer.stack['ref'] is referrer.stack.resource_by_refid('ref') is launch
        )
        assert referrer.stack['referrer'] is referrer
    assert referrer.stack is own
