"""Counts the rows that a database examines, by its own account."""

import contextlib
import dataclasses

import sqlalchemy as sa

# About how many of SQLite's instructions one row takes.
_INSTRUCTIONS_PER_ROW = 50


@dataclasses.dataclass
class Work:
    statements: int = 0
    rows: int = 0


@contextlib.contextmanager
def counting(engine):
    """Yield the work, which is complete once the block ends."""
    work, selects = Work(), []

    def count_row():
        work.rows += 1

    def note(connection, cursor, statement, parameters, *_):
        if statement.startswith('SELECT') and 'FROM' in statement:
            work.statements += 1
            selects.append((statement, parameters))
        if engine.name == 'sqlite':
            cursor.connection.set_progress_handler(count_row, _INSTRUCTIONS_PER_ROW)

    sa.event.listen(engine, 'before_cursor_execute', note)
    try:
        yield work
    finally:
        sa.event.remove(engine, 'before_cursor_execute', note)
    if engine.name != 'sqlite':
        examined = _in_postgresql if engine.name == 'postgresql' else _in_mariadb
        with engine.connect() as connection:
            work.rows = sum(examined(connection, *select) for select in selects)


def _in_mariadb(connection, statement, parameters):
    connection.exec_driver_sql('FLUSH STATUS')
    connection.exec_driver_sql(statement, parameters).all()
    counters = connection.exec_driver_sql(
        "SHOW STATUS WHERE Variable_name LIKE 'Handler_read%%' "
        "OR Variable_name = 'Handler_icp_attempts'"
    )
    return sum(int(value) for _, value in counters)


def _in_postgresql(connection, statement, parameters):
    explained = f'EXPLAIN (ANALYZE, FORMAT JSON) {statement}'
    (answer,) = connection.exec_driver_sql(explained, parameters).scalar()
    return _scanned(answer['Plan'])


def _scanned(node):
    rows = 0
    if 'Relation Name' in node or 'Index Name' in node:
        each_loop = node['Actual Rows'] + node.get('Rows Removed by Filter', 0)
        rows = each_loop * node['Actual Loops']
    return rows + sum(map(_scanned, node.get('Plans', ())))
