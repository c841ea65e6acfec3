from unittest import mock

import pytest
import sqlalchemy as sa
from oslo_db.sqlalchemy import engines

from nova_tags.store import database

NOVAS = """
[api_database]
connection = mysql+pymysql://nova@127.0.0.1/api
connection_parameters = ssl_ca=/ca.pem&read_timeout=60
mysql_wsrep_sync_wait = 1
max_pool_size = 9
[ec2_tags_database]
"""


@pytest.fixture
def settings(nova_conf):
    def given_to_oslo(text, **arguments):
        with mock.patch.object(engines, 'create_engine') as create:
            assert database.Database.from_config(nova_conf(text), **arguments).engine
        given = create.call_args.kwargs
        return {**given, **sa.make_url(given['sql_connection']).query}

    return given_to_oslo


def test_novas_url_comes_with_novas_options_unless_ours_are_set(settings):
    expected = {
        'ssl_ca': '/ca.pem',
        'read_timeout': '60',
        'connect_timeout': '5',
        'mysql_wsrep_sync_wait': 1,
        'max_pool_size': 2,
    }
    assert settings(NOVAS + 'max_pool_size = 2').items() >= expected.items()


def test_another_database_gets_none_of_them(settings):
    found = settings(NOVAS + 'connection = mysql+pymysql://tags@127.0.0.1/tags')
    assert 'ssl_ca' not in found
    assert (found.get('mysql_wsrep_sync_wait'), found['max_pool_size']) == (None, 5)


@pytest.mark.parametrize(
    ('text', 'threads', 'size'),
    [
        (NOVAS + 'connection = mysql+pymysql://tags@127.0.0.1/tags', 16, 16),
        (NOVAS.replace('max_pool_size = 9', ''), 16, 16),
        (NOVAS.replace('max_pool_size = 9', ''), 1, 5),
        (NOVAS, 16, 9),
        (NOVAS + 'max_pool_size = 5', 16, 5),
    ],
)
def test_the_pool_has_room_for_each_thread_unless_its_size_is_set(
    settings, text, threads, size
):
    assert settings(text, threads=threads)['max_pool_size'] == size
