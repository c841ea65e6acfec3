import types

import pytest

from heat_plugins.engine.member_plan import MemberPlan


def template(**sections):
    return types.SimpleNamespace(t=sections)


def test_the_stored_form_is_that_of_existing_stacks():
    plan, hidden = MemberPlan({'a': 'x'}, ['metering.groupname']), template()
    plan.put_in(hidden)
    assert hidden.t == {
        'Mappings': {
            'NovaTags': {'Zones': {'a': 'x'}, 'Tags': {'Ref': ['metering.groupname']}}
        }
    }
    assert MemberPlan.of(hidden) == plan


@pytest.mark.parametrize(
    'given', [None, template(), template(Mappings=None), template(Mappings={'A': {}})]
)
def test_other_templates_have_an_empty_plan(given):
    assert MemberPlan.of(given) == MemberPlan({}, [])


def test_a_template_cannot_choose_the_keys():
    forged = {'NovaTags': {'Tags': {'Ref': ['aws:x', 'metering.groupname']}}}
    assert MemberPlan.of(template(Mappings=forged)).ref_keys == ['metering.groupname']
