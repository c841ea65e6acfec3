import types

import pytest

from nova_tags import client, errors
from nova_tags.client import bulk


def selecting(tags):
    found = client.Resource('instance', 'uuid', 'i-1', 'web', tags)
    return types.SimpleNamespace(resources=lambda *_: [found])


@pytest.mark.parametrize('now', [{}, {'env': 'staging'}], ids=['removed', 'changed'])
def test_a_rename_skips_a_tag_that_changed_after_it_was_selected(now):
    (step,) = bulk.plan_rename(selecting(now), 'env', 'prd', new_value='prod')
    assert step.problem == 'its tag was changed meanwhile'


def test_its_errors_are_at_their_released_path():
    with pytest.raises(errors.InvalidInput):
        bulk.plan_rename(selecting({}), 'env', new_key='')
