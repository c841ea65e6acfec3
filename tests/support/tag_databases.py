"""Empty tag databases in SQLite. Copying one is much quicker than migrating one."""

import functools
import pathlib
import tempfile

from nova_tags.store import database


@functools.cache
def _migrated():
    with tempfile.TemporaryDirectory() as directory:
        path = pathlib.Path(directory, 'tags.db')
        database.Database(f'sqlite:///{path}', sqlite_synchronous=False).migrate()
        return path.read_bytes()


def create(path):
    path.write_bytes(_migrated())
