import types

import pytest

from heat_plugins.engine import nesting
from heat_plugins.tagging import unresolved_values
from tests.support import engine

LATE = {'list_join': ['-', ['a', {'get_attr': ['other', 'b']}]]}
GIVEN = {'get_param': 'env'}


def unknown(monkeypatch, *definitions):
    """Each is the properties of a resource that holds the next."""
    way = []
    for properties in definitions:
        resources = {'it': {'type': 'OS::Heat::None', 'properties': properties}}
        document = {'heat_template_version': '2021-04-16', 'resources': resources}
        way.append((engine.load(document), 'it'))
    monkeypatch.setattr(nesting, 'named_path', lambda _: way)
    return unresolved_values.tag_keys(types.SimpleNamespace())


@pytest.mark.parametrize(
    ('definitions', 'expected'),
    [
        ([{'ec2_tags': {'a': GIVEN}, 'name': LATE}], set()),
        ([{'ec2_tags': {'a': LATE, 'b': '1'}}], {'a'}),
        ([{'ec2_tags': {'a': {'get_param': 'OS::stack_id'}}}], {'a'}),
        ([{'Tags': [{'Key': 'a', 'Value': LATE}, {'Key': 'b', 'Value': '1'}]}], {'a'}),
        ([{'Tags': [{'Key': LATE, 'Value': '1'}]}], None),
        ([{'ec2_tags': {'map_merge': [{'a': '1'}, {'b': LATE}]}}], None),
        ([{'env': LATE}, {'ec2_tags': {'a': GIVEN}}], {'a'}),
        ([{'net': LATE, 'env': '1'}, {'ec2_tags': {'a': GIVEN}}], set()),
        ([{'x': LATE}, {'env': {'get_param': 'x'}}, {'ec2_tags': {'a': GIVEN}}], {'a'}),
        ([{'resource_def': {'properties': {'ec2_tags': {'a': LATE}}}}, {}], {'a'}),
        ([{'resource_def': {'properties': {'get_attr': ['x', 'y']}}}, {}], None),
    ],
)
def test_a_tag_is_unknown_if_a_resource_supplies_it(monkeypatch, definitions, expected):
    assert unknown(monkeypatch, *definitions) == expected
