"""The work is counted in members resolved, which no machine's speed changes."""

import tracemalloc
from unittest import mock

import pytest
from heat.common import exception
from oslo_config import cfg

from heat_plugins.indexing import limits, members
from tests.support import engine
from tests.unit_heat.indexing.test_index_functions import group, hot
from tests.unit_heat.indexing.test_nested_groups import chain, scaling

LIMIT = 100
DIGEST = {'digest': ['sha256', '%index%-%j%']}


def within(outer_count, inner_count, **properties):
    inner = group(DIGEST, inner_count, index_var='%j%', **properties)
    return {
        'type': engine.GROUP,
        'properties': {'count': outer_count, 'resource_def': inner},
    }


def shapes(count):
    return {
        'group': group(DIGEST, count),
        'no function': group('%index%', count),
        'removals': group(DIGEST, count, removal_policies=[{'resource_list': ['x']}]),
        'outer': within(count, 2),
        'inner': within(2, count),
        'in a scaling group': scaling(group(DIGEST, count)),
        'in a chain': chain(group(DIGEST, count)),
        'two deep in a chain': chain(within(2, count)),
    }


@pytest.fixture
def limited():
    engine.load(hot(group('x')))
    cfg.CONF.set_override('max_resources_per_stack', LIMIT)
    yield
    cfg.CONF.set_override('max_resources_per_stack', -1)


REMOVALS = [{'resource_list': [f'id{n}' for n in range(10 * LIMIT)]}]
TOO_MANY = {
    **{f'{k} 1e{n}': v for n in (7, 9) for k, v in shapes(10**n).items()},
    'product': within(LIMIT, LIMIT),
    'product in a chain': chain(within(LIMIT, LIMIT)),
    'product with a size': scaling(group(DIGEST, LIMIT), LIMIT),
    'size': scaling(group('x'), 10**9),
    'inner removals': within(2, 1, removal_policies=REMOVALS),
}


@pytest.mark.parametrize('name', TOO_MANY)
@pytest.mark.usefixtures('limited')
def test_too_many_are_refused_before_they_are_resolved(name):
    with (
        mock.patch.object(members, 'resolve', wraps=members.resolve) as resolve,
        pytest.raises(
            exception.StackValidationFailed, match='max_resources_per_stack is 100'
        ),
    ):
        engine.load(hot(TOO_MANY[name])).validate()
    assert resolve.call_count < 2 * LIMIT


@pytest.mark.parametrize(
    'subject', [group(DIGEST, LIMIT), within(9, 10), scaling(group(DIGEST, 9), 10)]
)
@pytest.mark.usefixtures('limited')
def test_as_many_as_the_limit_allows_are_not(subject):
    loaded = engine.load(hot(subject))
    loaded.validate()
    assert engine.expand(loaded)


@pytest.mark.usefixtures('limited')
def test_a_count_that_validation_could_not_know_is_refused_too():
    loaded = engine.load(hot(group(DIGEST, 10**9)))
    with pytest.raises(limits.TooMany):
        loaded['group'].handle_create()


def peak_of_validation(subject, stock):
    loaded = engine.load(hot(subject), stock=stock)
    tracemalloc.start()
    try:
        loaded.validate()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize('name', shapes(1))
def test_with_no_limit_validation_takes_no_memory_by_the_member(name):
    # The first run pays for imports and caches.
    peak_of_validation(shapes(1)[name], stock=False)
    ours, stock = (peak_of_validation(shapes(10**9)[name], s) for s in (False, True))
    assert ours < stock + 200_000
