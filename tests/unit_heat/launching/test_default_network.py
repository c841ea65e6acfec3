from unittest import mock

import pytest
from oslo_config import cfg

from heat_plugins import conf
from heat_plugins.launching import default_network

OPERATORS = {'id': 'operators', 'project_id': 'admin', 'shared': True}
OWN = {'id': 'own', 'project_id': 'p', 'shared': False}
STRANGERS = {'id': 'strangers', 'project_id': 'other', 'shared': False}


def choose(*networks):
    instance = mock.Mock(**{'stack.tenant_id': 'p'})
    named = [{'name': 'private', 'subnets': ['s'], **network} for network in networks]
    instance.client().list_networks.return_value = {'networks': named}
    cfg.CONF.set_override('default_network', 'private', conf.GROUP)
    try:
        return default_network.choose(instance)
    finally:
        cfg.CONF.clear_override('default_network', conf.GROUP)


def test_of_several_with_the_name_the_projects_own_wins_and_then_a_shared_one():
    assert choose(OPERATORS, OWN, STRANGERS) == 'own'
    assert choose(STRANGERS, OPERATORS) == 'operators'
    assert choose({**OWN, 'subnets': []}, OPERATORS) == 'operators'


def test_a_tie_is_an_error_that_names_its_real_cause():
    with pytest.raises(default_network.NoDefaultNetwork, match='only one network with'):
        choose(OWN, {**OWN, 'id': 'second'})
