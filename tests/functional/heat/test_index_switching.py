"""Members that stock Heat gave empty values change only when a user asks."""

import concurrent.futures

import pytest

from tests.functional.heat.test_index import NAME, value
from tests.functional.heat.test_index_nesting import (
    chain,
    leaves,
    scale_out,
    scaling,
    values,
    with_names,
)
from tests.support import faults, stacks
from tests.support.cloud import wait_for
from tests.support.stacks import Stack, hot, resource, resource_group

pytestmark = pytest.mark.restarts_heat

SERVER = 'OS::Nova::Server'
PAIR = resource_group(2, value(NAME))
ROLLING = PAIR | {'update_policy': {'rolling_update': {'min_in_service': 1}}}


def scaling_of_template(resources, names=('ann', 'bob')):
    files = {'member.yaml': with_names(resources, names)}
    return hot(scaling(resource('member.yaml'))), files


def with_other(other):
    return with_names({'group': PAIR, 'other': other})


ROLE = stacks.server(user_data={'list_join': ['', ['role=', NAME]]})
ATTRIBUTE = {'get_attr': ['list', 'value', '%index%']}
TEMPLATES = {
    'server': scaling_of_template({'servers': resource_group(1, ROLE)}),
    'rolling': scaling_of_template({'pair': ROLLING}),
    'short': scaling_of_template({'pair': PAIR}, ['ann']),
    'chained': scaling_of_template(chain(PAIR)),
    'direct': (with_names(scaling(PAIR)), {}),
    'attribute': (
        hot(
            scaling(resource_group(2, value({'list_join': ['', [ATTRIBUTE]]})))
            | {'list': value(['ann', 'bob'])}
        ),
        {},
    ),
    'restored': (with_names(chain(PAIR)), {}),
    'rolled back': (with_other(value('x')), {}),
}


@pytest.fixture(scope='module')
def old(sandbox, module_project):
    """Stacks that stock Heat made, by name."""
    with faults.reconfigured(sandbox, 'heat', ours=False):
        made = {
            name: Stack(module_project, template, None, files=files)
            for name, (template, files) in TEMPLATES.items()
        }
        for stack in made.values():
            stack.wait('CREATE_COMPLETE')
    yield made
    with concurrent.futures.ThreadPoolExecutor(len(made)) as pool:
        list(pool.map(Stack.delete, made.values()))


def ids(stack, *kind):
    return {
        place: (each.physical_resource_id, each.resource_status)
        for place, each in leaves(stack, *kind).items()
    }


def test_a_signal_leaves_the_running_server(old):
    stack = old['server']
    before = ids(stack, SERVER)
    scale_out(stack, 2)
    after = ids(stack, SERVER)
    assert before.items() < after.items()
    for server_id, _ in after.values():
        assert stack.user.server(server_id)['status'] == 'ACTIVE'
    user_data = {
        (stack_id, name) in before: definition['properties']['user_data']
        for stack_id, _ in after
        for name, definition in stack.user.heat.stacks.template(stack_id)[
            'resources'
        ].items()
    }
    assert user_data == {True: 'role=', False: 'role=ann'}


@pytest.mark.parametrize('name', ['rolling', 'chained', 'direct', 'attribute'])
def test_a_signal_gives_real_values_to_new_members_only(old, name):
    stack = old[name]
    before = ids(stack)
    scale_out(stack, 2)
    assert before.items() < ids(stack).items()
    assert values(stack) == ['', '', 'ann', 'bob']


def test_a_short_list_does_not_stop_scaling(old):
    stack = old['short']
    scale_out(stack, 2)
    assert values(stack) == ['', '', '', 'ann']
    events = [
        event.resource_status_reason
        for member in stack.members('group').values()
        for event in stack.user.heat.events.list(member)
    ]
    (warning,) = (each for each in events if each.startswith('Warning'))
    assert 'The parameter "names" has no entry "1"' in warning


def test_an_update_gives_real_values(old):
    stack = old['direct']
    stack.update()
    assert set(values(stack)) == {'ann', 'bob'}


def test_a_restore_leaves_the_members(old):
    stack = old['restored']
    heat, before = stack.user.heat.stacks, ids(stack)
    taken = heat.snapshot(stack.path)['id']
    wait_for(
        lambda: (
            heat.snapshot_show(stack.path, taken)['snapshot']['status'] == 'COMPLETE'
        )
    )
    stack.wait('SNAPSHOT_COMPLETE')
    heat.restore(stack.path, taken)
    stack.wait('RESTORE_COMPLETE')
    assert values(stack) == ['', '']
    assert [each[0] for each in sorted(ids(stack).values())] == [
        each[0] for each in sorted(before.values())
    ]


def test_a_rollback_leaves_the_members_that_the_update_never_reached(old):
    stack = old['rolled back']
    before = ids(stack)
    failing = with_other(resource('OS::Heat::TestResource', fail=True))
    failing['resources']['group'] = PAIR | {'depends_on': 'other'}
    stack.update(failing, 'ROLLBACK_COMPLETE', disable_rollback=False)
    assert ids(stack) == before
    assert values(stack) == ['', '']
    assert 'until the next update' in stack.warnings('group')[0]
