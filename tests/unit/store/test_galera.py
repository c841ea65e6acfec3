import pytest


def test_reads_wait_for_the_writes_of_other_nodes(db):
    if db.engine.name != 'mysql':
        pytest.skip('Only MariaDB has Galera')
    with db.transaction() as connection:
        assert connection.exec_driver_sql('SELECT @@wsrep_sync_wait').scalar() == 1
