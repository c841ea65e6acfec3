import pytest

from nova_tags.api.aws import apis
from nova_tags.api.aws.action import Action
from nova_tags.api.aws.protocols import model


@pytest.mark.parametrize('api', apis.APIS, ids=lambda api: api.name)
def test_every_declared_parameter_is_one_of_aws(api):
    for name, action in api.actions.items():
        known = model.load(api.name).operation_model(name).input_shape.members
        # Older releases of botocore lack this one.
        assert set(action.parameters) - {'IncludeManagedResources'} <= set(known), name


def test_an_action_must_name_a_rule():
    with pytest.raises(ValueError, match='no policy rule'):
        Action('DescribeTags', print, rules=[], parameters=[])
