"""Many servers quickly: copies of one real server's rows in Nova's databases."""

import contextlib
import sqlite3
import uuid

CELL_TABLES = [
    'instance_extra',
    'instance_info_caches',
    'instance_system_metadata',
    'block_device_mapping',
]


@contextlib.contextmanager
def nova_database(sandbox, name):
    with contextlib.closing(
        sqlite3.connect(sandbox.data('nova') / f'{name}.db', 60)
    ) as database:
        database.row_factory = sqlite3.Row
        with database:
            yield database


def copy_rows(source, target, table, column, original, changes):
    """Add a copy of a row for each change. A row number is left to the database."""
    for row in source.execute(
        f'SELECT * FROM {table} WHERE {column} = ?', [original]
    ).fetchall():
        names = [name for name in row.keys() if name != 'id' or column == 'id']  # noqa: SIM118
        quoted, marks = (
            ', '.join(f'"{name}"' for name in names),
            ', '.join('?' * len(names)),
        )
        target.executemany(
            f'INSERT INTO {table} ({quoted}) VALUES ({marks})',
            ([each.get(name, row[name]) for name in names] for each in changes),
        )


def map_only(sandbox, original, count, **columns):
    """Add servers to the API database alone, and return their UUIDs."""
    made = [str(uuid.uuid4()) for _ in range(count)]
    with nova_database(sandbox, 'api') as api:
        changes = [{'instance_uuid': each, **columns} for each in made]
        copy_rows(api, api, 'instance_mappings', 'instance_uuid', original, changes)
    return made


def clone(sandbox, original, count, cell='main', **mapping):
    made = map_only(sandbox, original, count, **mapping)
    with (
        nova_database(sandbox, 'main') as source,
        nova_database(sandbox, cell) as target,
    ):
        # On a host that exists, Nova's periodic power sync would rewrite them.
        nowhere = {'host': 'nowhere', 'node': 'nowhere', 'compute_id': None}
        servers = [
            {
                'uuid': each,
                'display_name': each[:8],
                'reservation_id': f'r-{each[:8]}',
                **nowhere,
            }
            for each in made
        ]
        copy_rows(source, target, 'instances', 'uuid', original, servers)
        for table in CELL_TABLES:
            changes = [
                {'instance_uuid': each, 'uuid': str(uuid.uuid4())} for each in made
            ]
            copy_rows(source, target, table, 'instance_uuid', original, changes)
    return made


def volumes(sandbox, original, count):
    """Return a volume and its copies in Cinder's database, ``count`` in all."""
    return [original, *_copy_in_cinder(sandbox, 'volumes', original, count - 1)]


def snapshots(sandbox, original, count):
    return _copy_in_cinder(sandbox, 'snapshots', original, count)


def _copy_in_cinder(sandbox, table, original, count):
    made = [str(uuid.uuid4()) for _ in range(count)]
    path = sandbox.data('cinder') / 'main.db'
    with contextlib.closing(sqlite3.connect(path, 60)) as database, database:
        database.row_factory = sqlite3.Row
        copy_rows(
            database, database, table, 'id', original, [{'id': each} for each in made]
        )
    return made
