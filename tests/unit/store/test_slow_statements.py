import pytest

from nova_tags.model import errors
from nova_tags.store import database

# Each takes far longer than a second, and says how many like it are running.
STATEMENTS = {
    'postgresql': (
        'SELECT pg_sleep(60)',
        "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'",
    ),
    'mysql': (
        'SELECT MAX(MD5(seq)) FROM seq_1_to_10000000000',
        'SELECT count(*) FROM information_schema.processlist '
        "WHERE info LIKE 'SELECT MAX%%'",
    ),
}


def test_the_database_ends_a_slow_statement_and_stays_in_use(db):
    if db.engine.name == 'sqlite':
        pytest.skip('SQLite has no server')
    slow, running = STATEMENTS[db.engine.name]
    brisk = database.Database(
        db.engine.url.set(query={}).render_as_string(hide_password=False), timeout=1
    )
    with pytest.raises(errors.Unavailable), brisk.transaction() as connection:
        connection.exec_driver_sql(slow)
    # Other threads are refused while one tries a database that is taken for down.
    with brisk._connections.probe, brisk.transaction() as connection:
        assert connection.exec_driver_sql(running).scalar() == 0
