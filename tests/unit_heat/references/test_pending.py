import pytest
from heat.engine.resources.openstack.heat import value

from heat_plugins.references import pending, resolver

NONE = {'type': 'OS::Heat::None'}
RESOURCES = {'awaited': {'type': 'OS::Heat::Value', 'properties': {'value': 'net'}}}


@pytest.fixture
def waiter(store_stack):
    return store_stack('app', {'waiter': NONE}, status='IN_PROGRESS')['waiter']


def awaited_by(waiter, wanted='net'):
    return pending.describe_unfinished(waiter, value.Value, 'value', [wanted])


def test_an_unfinished_resource_of_another_stack_is_named(store_stack, waiter):
    store_stack('base', RESOURCES, status='IN_PROGRESS')
    assert awaited_by(waiter) == 'the OS::Heat::Value "awaited" of stack "base"'
    assert awaited_by(waiter, 'another net') is None


def test_a_finished_resource_is_not_awaited(store_stack, waiter):
    awaited = store_stack('base', RESOURCES, status='IN_PROGRESS')['awaited']
    awaited.status = awaited.COMPLETE
    awaited.store()
    assert awaited_by(waiter) is None


@pytest.mark.parametrize(
    'options', [{'status': 'FAILED'}, {'status': 'IN_PROGRESS', 'is_foreign': True}]
)
def test_a_stopped_or_foreign_stack_is_not_awaited(store_stack, waiter, options):
    store_stack('base', RESOURCES, **options)
    assert awaited_by(waiter) is None


def test_a_stack_nested_in_the_waiters_own_is_not_awaited(store_stack, waiter):
    store_stack('nested', RESOURCES, status='IN_PROGRESS', owner_id=waiter.stack.id)
    assert awaited_by(waiter) is None


def test_a_caller_who_may_not_read_stacks_learns_of_none(store_stack, waiter, denied):
    store_stack('base', RESOURCES, status='IN_PROGRESS')
    denied.add(resolver.READ)
    assert awaited_by(waiter) is None


def test_a_physical_id_is_traced_to_its_stack(store_stack, waiter):
    other = store_stack('base', RESOURCES)['awaited']
    assert resolver.is_from_another_stack(waiter, other.resource_id)
    assert not resolver.is_from_another_stack(waiter, waiter.resource_id)
    assert not resolver.is_from_another_stack(waiter, 'made by hand')
