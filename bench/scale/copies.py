"""Gives the sandbox's services the made-up resources, as copies of real ones' rows."""

import contextlib
import datetime
import sqlite3
import uuid

from nova_tags.model import times
from tests.support import clones

# Each type's service, table and owner's column.
_TABLES = {
    'volume': ('cinder', 'volumes', 'project_id'),
    'snapshot': ('cinder', 'snapshots', 'project_id'),
    'backup': ('cinder', 'backups', 'project_id'),
    'image': ('glance', 'images', 'owner'),
    'vpc': ('neutron', 'networks', 'project_id'),
    'subnet': ('neutron', 'subnets', 'project_id'),
    'security-group': ('neutron', 'securitygroups', 'project_id'),
    'network-interface': ('neutron', 'ports', 'project_id'),
    'route-table': ('neutron', 'routers', 'project_id'),
    'elastic-ip': ('neutron', 'floatingips', 'project_id'),
}
_DAYS_OF_DELETIONS = 400


def add(sandbox, project_id, originals, addition):
    """``originals`` has the id of one real resource of each type."""
    with _database(sandbox, 'keystone') as keystone:
        projects = [{'id': each, 'name': each} for each in addition.project_ids]
        _copy(keystone, 'project', 'id', project_id, projects)
    for type_name in _TABLES:
        of_type = [key for key in addition.live if key.resource_type == type_name]
        _add_of_type(sandbox, type_name, originals[type_name], of_type)
    servers = [key for key in addition.live if key.resource_type == 'instance']
    _add_servers(sandbox, originals['instance'], servers, addition.deleted)


def _add_of_type(sandbox, type_name, original, resource_keys):
    service, table, owner = _TABLES[type_name]
    rows = [{'id': key.resource_id, owner: key.project_id} for key in resource_keys]
    with _database(sandbox, service) as database:
        if service == 'neutron':
            _make_unique_in_neutron(database, table, original, rows)
        _copy(database, table, 'id', original, rows)


def _make_unique_in_neutron(database, table, original, rows):
    (shared,) = database.execute(
        f'SELECT standard_attr_id FROM {table} WHERE id = ?', [original]
    ).fetchone()
    (last,) = database.execute('SELECT max(id) FROM standardattributes').fetchone()
    for number, row in enumerate(rows, last + 1):
        high, low = divmod(number, 256)
        row['standard_attr_id'] = number
        row['mac_address'] = f'fa:16:3f:00:{high:02x}:{low:02x}'
        row['floating_ip_address'] = f'198.19.{high}.{low}'
    numbers = [{'id': row['standard_attr_id']} for row in rows]
    _copy(database, 'standardattributes', 'id', shared, numbers)


def _add_servers(sandbox, original, live, deleted):
    now = times.now().replace(tzinfo=None)

    def columns(key, age_in_days):
        launched_at = str(now - datetime.timedelta(days=age_in_days))
        return {
            'uuid': key.resource_id,
            'project_id': key.project_id,
            'display_name': key.resource_id[:13],
            'reservation_id': f'r-{key.resource_id[:8]}',
            **dict.fromkeys(['created_at', 'launched_at', 'updated_at'], launched_at),
            # On a host that exists, Nova's periodic power sync would rewrite them.
            **{'host': 'nowhere', 'node': 'nowhere', 'compute_id': None},
        }

    rows = [columns(key, 70) for key in live]
    for number, key in enumerate(deleted):
        days_ago = 1 + number % _DAYS_OF_DELETIONS
        ended_at = str(now - datetime.timedelta(days=days_ago))
        ends = dict.fromkeys(['updated_at', 'terminated_at', 'deleted_at'], ended_at)
        state = {'deleted': number + 1, 'vm_state': 'deleted'}
        rows.append(columns(key, days_ago + 2) | ends | state)
    with _database(sandbox, 'nova') as cell:
        _copy(cell, 'instances', 'uuid', original, rows)
        for table in clones.CELL_TABLES:
            parts = [
                {'instance_uuid': key.resource_id, 'uuid': str(uuid.uuid4())}
                for key in live
            ]
            _copy(cell, table, 'instance_uuid', original, parts)
    mappings = [
        {
            'instance_uuid': row['uuid'],
            'project_id': row['project_id'],
            'queued_for_delete': 'deleted' in row,
            'updated_at': row['updated_at'],
        }
        for row in rows
    ]
    with _database(sandbox, 'nova', 'api') as api:
        _copy(api, 'instance_mappings', 'instance_uuid', original, mappings)


@contextlib.contextmanager
def _database(sandbox, service, name='main'):
    path = sandbox.data(service) / f'{name}.db'
    with contextlib.closing(sqlite3.connect(path, 60)) as database:
        database.row_factory = sqlite3.Row
        with database:
            yield database
        database.executescript('ANALYZE; PRAGMA wal_checkpoint(TRUNCATE);')


def _copy(database, table, column, original, changes):
    clones.copy_rows(database, database, table, column, original, changes)
