import pytest

from heat_plugins.tagging import no_value
from tests.support import engine

NONE, TAG = {'Ref': 'AWS::NoValue'}, {'Key': 'a', 'Value': '1'}


def unless(condition, other=NONE):
    return {'Fn::If': [condition, other, TAG]}


@pytest.mark.parametrize(
    ('written', 'expected'),
    [
        ([unless('yes'), unless('no')], [TAG]),
        ([unless('yes', unless('yes'))], []),
        ([unless('yes', None), None], []),
        ([{**TAG, 'PropagateAtLaunch': unless('yes')}], [TAG]),
        (unless('yes', [NONE, TAG]), [TAG]),
        ({'gone': unless('yes'), 'empty': None}, {'empty': None}),
        (unless('yes'), 'absent'),
    ],
)
def test_what_a_condition_leaves_out_is_gone(written, expected):
    loaded = engine.load(
        {
            'AWSTemplateFormatVersion': '2010-09-09',
            'Conditions': {'yes': True, 'no': False},
            'Resources': {
                'it': {'Type': 'OS::Heat::None', 'Properties': {'Tags': written}}
            },
        }
    )
    definition = no_value.remove(loaded.defn.resource_definition('it'), 'Tags')
    properties = definition.freeze().render_hot().get('properties', {})
    assert properties.get('Tags', 'absent') == expected
