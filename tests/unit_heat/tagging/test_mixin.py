import contextlib
from unittest import mock

import pytest
from heat.engine import resource

from heat_plugins.tagging import declared, failures, mixin


class Stock(resource.Resource):
    """Ready at the third poll. It needs no stack to be made."""

    action = 'CREATE'
    external_id = properties = None

    def __new__(cls, *args):
        return object.__new__(cls)

    def __init__(self):
        self.steps = []

    def handle_create(self):
        self.steps.append('make')

    def check_create_complete(self, token):
        self.steps.append('poll')
        return self.steps.count('poll') == 3

    def steps_of_creation(self):
        with contextlib.suppress(failures.TagFailure):
            for _ in self.action_handler_task(self.CREATE):
                self.steps.append('pause')
        return self.steps


class Ours(mixin.Tagged, Stock):
    keeper = None

    def __init__(self, error):
        Stock.__init__(self)
        self.keeper = mock.Mock(**{'write_first.side_effect': error})

    def _planned(self, props, before):
        return declared.Due({'env': 'prod'}, {'env': 'prod'}, []), {'env'}

    def _admit(self, tags):
        return []


@pytest.mark.parametrize('error', [None, OSError('down')])
def test_a_tagged_resource_is_polled_at_heats_own_pace(error):
    ours = Ours(error)
    assert ours.steps_of_creation() == Stock().steps_of_creation()
    ours.keeper.write_first.assert_called_once()
