import types

import pytest

from nova_tags import client
from nova_tags.client import bulk
from nova_tags.model import errors


def selecting(tags):
    found = client.Resource('instance', 'uuid', 'i-1', 'web', tags)
    return types.SimpleNamespace(resources=lambda *_: [found])


@pytest.mark.parametrize('now', [{}, {'env': 'staging'}], ids=['removed', 'changed'])
def test_a_rename_skips_a_tag_that_changed_after_it_was_selected(now):
    (step,) = bulk.plan_rename(selecting(now), 'env', 'prd', new_value='prod')
    assert step.problem == 'its tag was changed meanwhile'


@pytest.mark.parametrize('caught', [client.ClientError, errors.InvalidInput])
def test_bad_input_is_an_error_of_the_client_and_of_the_model(caught):
    with pytest.raises(caught) as raised:
        bulk.plan_rename(selecting({}), 'env', new_key='')
    assert raised.value.reason == 'InvalidParameterValue'
