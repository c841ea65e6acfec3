import types
from unittest import mock

import pytest

from heat_plugins.tagging import api, policies
from nova_tags import client

VIEW = {'name': 'p', 'project_id': None, 'mode': 'enforce', 'projects': ['*']}


@pytest.fixture
def tag_api(monkeypatch):
    fake = mock.Mock(**{'may_write_protected.return_value': False})
    fake.policies.return_value = [{**VIEW, 'keys': {'cc': {'protected': True}}}]
    monkeypatch.setattr(api, 'TagApi', lambda _: fake)
    monkeypatch.setattr(policies, '_cache_by_project', {})
    return fake


def context(request_id):
    return types.SimpleNamespace(project_id='project', request_id=request_id)


def test_policies_are_read_once_for_each_request(tag_api):
    for request_id in 'aab':
        assert [policy.name for policy in policies.enforced(context(request_id))] == [
            'p'
        ]
    assert tag_api.policies.call_count == 2


def test_an_outage_does_not_lift_a_protection(tag_api):
    policies.enforced(context('a'))
    tag_api.policies.side_effect = client.Unavailable('down')
    tag_api.may_write_protected.side_effect = client.Unavailable('down')
    assert 'cc' in policies.protected_changes(context('b'), {'cc': '1'}, {'cc': '2'})


@pytest.mark.parametrize(
    ('before', 'after', 'is_refused'),
    [
        ({'cc': '1'}, {'cc': '2'}, True),
        ({'cc': '1'}, {}, True),
        ({}, {'cc': '2'}, False),
        ({'cc': '1', 'a': '1'}, {'cc': '1'}, False),
    ],
)
def test_a_member_may_set_a_protected_tag_but_not_change_it(
    tag_api, before, after, is_refused
):
    assert bool(policies.protected_changes(context('a'), before, after)) is is_refused


def test_a_field_from_a_newer_server_is_left_to_that_server(tag_api):
    keys = {'env': {'required': True, 'pattern': 'p.*'}}
    tag_api.policies.return_value = [{**VIEW, 'keys': keys}, {**VIEW, 'guards': []}]
    subject = mock.Mock(context=mock.Mock(project_id='project'))
    assert policies.violations_of_new(subject, 'volume', {'env': 'dev'}) == []
    assert len(policies.violations_of_new(subject, 'volume', {})) == 1
