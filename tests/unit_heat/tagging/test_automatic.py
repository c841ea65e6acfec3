import types
from unittest import mock

import pytest

from heat_plugins.engine import nesting
from heat_plugins.tagging import automatic
from nova_tags.model import protocol, rules
from tests.support import engine

PLAIN, SCALING = 'OS::Heat::None', 'OS::Heat::AutoScalingGroup'


@pytest.fixture(autouse=True)
def no_stored_resources():
    with mock.patch.object(nesting.Link, 'rows', return_value=[]):
        yield


def within(*parents):
    """Return 'web', nested in the parents: stack N holds the next as 'parentN'."""
    path = []
    for n, kind in enumerate([*parents, PLAIN]):
        resources = {f'parent{n}': {'type': kind}}
        loaded = engine.load(
            {'heat_template_version': '2021-04-16', 'resources': resources}
        )
        stack = mock.Mock(id=f'id{n}', tenant_id='p', defn=loaded.defn)
        stack.env = loaded.env
        stack.name, stack.parent_resource_name = f'stack{n}', f'parent{n - 1}'
        path.append((None, stack))
    stack.object_path_in_stack.return_value = path
    return types.SimpleNamespace(name='web', stack=stack)


@pytest.mark.parametrize(
    ('parents', 'n', 'logical_id', 'group'),
    [
        ([], 0, 'web', None),
        ([PLAIN], 1, 'web', None),
        ([engine.GROUP], 0, 'parent0', None),
        (['OS::Heat::ResourceChain'], 0, 'parent0', None),
        ([SCALING], 0, 'parent0', 'stack1'),
        ([PLAIN, SCALING], 1, 'parent1', 'stack2'),
        ([SCALING, PLAIN], 2, 'web', 'stack1'),
        ([SCALING, engine.GROUP], 0, 'parent0', 'stack1'),
        ([SCALING, SCALING], 0, 'parent0', 'stack2'),
    ],
)
def test_a_group_hides_its_stack_and_the_nearest_names_it(
    parents, n, logical_id, group
):
    arn = f'arn:aws:cloudformation:R:p:stack/stack{n}/id{n}'
    assert automatic.tags(within(*parents), 'R') == {
        'aws:cloudformation:stack-name': f'stack{n}',
        'aws:cloudformation:stack-id': arn,
        'aws:cloudformation:logical-id': logical_id,
        'aws:cloudformation:root-stack-name': 'stack0',
        'aws:cloudformation:root-stack-id': arn.replace(str(n), '0'),
    } | ({'aws:autoscaling:groupName': group} if group else {})


def test_a_parent_that_left_the_template_is_no_group():
    subject = within(SCALING)
    subject.stack.parent_resource_name = 'removed'
    assert protocol.GROUP_NAME not in automatic.tags(subject, 'R')


def test_awkward_names_still_make_valid_tags():
    subject = within()
    subject.name, subject.stack.name = 'a\0b', 's' * 255
    tags = automatic.tags(subject, 'R')
    assert tags[protocol.LOGICAL_ID] == 'a\ufffdb'
    assert len(tags[protocol.STACK_ID]) == rules.MAX_VALUE_LENGTH
    assert automatic.stack_uuid(tags[protocol.STACK_ID]) == 'id0'


@pytest.mark.parametrize(
    ('stack_id', 'live'),
    [('root', True), ('child', True), ('orphan', False), ('gone', False)],
)
def test_a_stack_is_live_only_with_all_of_its_owners(monkeypatch, stack_id, live):
    owners = {'root': None, 'child': 'root', 'orphan': 'gone'}
    rows = {key: mock.Mock(owner_id=owner) for key, owner in owners.items()}
    monkeypatch.setattr(automatic.heat_context, 'get_admin_context', mock.Mock())
    monkeypatch.setattr(
        automatic.stack_objects.Stack, 'get_by_id', lambda _, key, **__: rows.get(key)
    )
    assert automatic.is_live(stack_id) is live
