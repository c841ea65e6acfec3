import pytest

from nova_tags import conf
from nova_tags.api.aws import apis
from nova_tags.api.aws.action import Action
from nova_tags.api.aws.protocols import model

# Older releases of botocore lack these.
NEWER = {'IncludeManagedResources', 'IncludeUnsupportedInRegion'}


@pytest.mark.parametrize('api', apis.APIS, ids=lambda api: api.name)
def test_every_declared_parameter_is_one_of_aws(api):
    for name, action in api.actions.items():
        known = model.load(api.name).operation_model(name).input_shape.members
        assert set(action.parameters) - NEWER <= set(known), name


def test_an_action_must_name_a_rule():
    with pytest.raises(ValueError, match='no policy rule'):
        Action('DescribeTags', print, rules=[], parameters=[])


def test_what_changes_more_than_tags_is_off_until_listed():
    actions = [each for api in apis.APIS for each in api.actions.values()]
    harmless = ('Describe', 'Get', 'CreateTags', 'DeleteTags', 'Tag', 'Untag')
    harmless += ('ModifyInstanceMetadataOptions',)
    others = {each.name for each in actions if not each.name.startswith(harmless)}
    assert {each.name for each in actions if each.is_opt_in} == others
    assert set(conf.OPT_IN_ACTIONS) == others
