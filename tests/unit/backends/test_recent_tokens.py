import datetime

import pytest
from keystoneauth1 import access, fixture

from nova_tags.backends.recent_tokens import RecentTokens


def issued(text, roles=('member',), **fields):
    body = fixture.V3Token(**{'user_id': 'u', 'project_id': 'p', **fields})
    for role in roles:
        body.add_role(role, role)
    return access.create(body=body, auth_token=text)


def test_a_keys_first_token_stands_in_for_its_later_ones():
    tokens = RecentTokens()
    assert tokens.equivalent_to(issued('first'), 'key') is None
    assert tokens.equivalent_to(issued('second'), 'key') == 'first'
    assert tokens.equivalent_to(issued('third'), 'other key') is None


@pytest.mark.parametrize(
    'change',
    [
        {'roles': ['reader']},
        {'roles': ['member', 'admin']},
        {'project_id': 'q'},
        {'user_id': 'v'},
    ],
)
def test_a_token_that_grants_anything_else_ends_that(change):
    tokens = RecentTokens()
    tokens.equivalent_to(issued('first'), 'key')
    assert tokens.equivalent_to(issued('changed', **change), 'key') is None
    assert tokens.equivalent_to(issued('as before'), 'key') is None


def test_a_token_near_its_end_is_not_kept():
    tokens, soon = (
        RecentTokens(),
        datetime.datetime.utcnow() + datetime.timedelta(minutes=2),
    )
    tokens.equivalent_to(issued('first', expires=soon), 'key')
    assert tokens.equivalent_to(issued('second'), 'key') is None
