"""Ways to break or reconfigure the sandbox for the length of a test."""

import contextlib
import dataclasses
import sqlite3

from nova_tags.sandbox import cloud, config, processes


@contextlib.contextmanager
def _altered(sandbox, do, undo, path=None):
    path = path or sandbox.data('nova') / 'api.db'
    with contextlib.closing(
        sqlite3.connect(path, 60, isolation_level=None)
    ) as database:
        database.execute(do)
        try:
            yield
        finally:
            database.execute(undo)


def tag_table_missing(sandbox, table='ec2_tags'):
    rename = 'ALTER TABLE {} RENAME TO {}'.format
    return _altered(sandbox, rename(table, 'away'), rename('away', table))


def tag_writes_failing(sandbox, path=None):
    trigger = (
        'CREATE TRIGGER broken BEFORE INSERT ON ec2_tags '
        "BEGIN SELECT RAISE(ABORT, 'broken'); END"
    )
    return _altered(sandbox, trigger, 'DROP TRIGGER broken', path)


def key_failing(sandbox, key, once_server_exists=False):
    """Fail the writes of one key, which leaves other tests alone."""
    condition = f"NEW.tag_key = '{key}'"
    if once_server_exists:
        condition += (
            ' AND NEW.resource_id IN (SELECT instance_uuid FROM instance_mappings)'
        )
    trigger = (
        f'CREATE TRIGGER {key} BEFORE INSERT ON ec2_tags WHEN {condition} '
        "BEGIN SELECT RAISE(ABORT, 'broken'); END"
    )
    return _altered(sandbox, trigger, f'DROP TRIGGER {key}')


@contextlib.contextmanager
def second_server_hidden(sandbox, project_id):
    """Keep a server out of the project's recent ones, as a lagging replica would."""
    trigger = (
        f'CREATE TRIGGER lag_{project_id} AFTER INSERT ON instance_mappings WHEN '
        f"(SELECT COUNT(*) FROM instance_mappings WHERE project_id = '{project_id}') "
        f"= 2 AND NEW.project_id = '{project_id}' BEGIN "
        'UPDATE instance_mappings SET created_at = NULL WHERE id = NEW.id; END'
    )
    catch_up = (
        'UPDATE instance_mappings SET created_at = CURRENT_TIMESTAMP '
        f"WHERE project_id = '{project_id}' AND created_at IS NULL"
    )
    with (
        _altered(sandbox, 'SELECT 1', catch_up),
        _altered(sandbox, trigger, f'DROP TRIGGER lag_{project_id}'),
    ):
        yield


def cell0_down(sandbox):
    rename = 'ALTER TABLE {} RENAME TO {}'.format
    path = sandbox.data('nova') / 'cell0.db'
    return _altered(
        sandbox, rename('instances', 'away'), rename('away', 'instances'), path
    )


def change_row(sandbox, service, table, where, **values):
    """Set what no API sets, in a service's own database."""
    settings, found = (
        glue.join(f'{name} = :{name}' for name in names)
        for glue, names in [(', ', values), (' AND ', where)]
    )
    with contextlib.closing(
        sqlite3.connect(sandbox.data(service) / 'main.db', 60, isolation_level=None)
    ) as database:
        changed = database.execute(
            f'UPDATE {table} SET {settings} WHERE {found}', values | where
        )
        assert changed.rowcount == 1


@contextlib.contextmanager
def reconfigured(sandbox, service, ours=True, settings=''):
    """Run Nova or Heat without our parts, or with more settings in our group."""
    with edited(sandbox, {service: f'[ec2_tags]\n{settings}'}):
        if not ours:
            config.write_stock_service(sandbox, service)
        cloud.restart(sandbox, [service], str)
        yield


@contextlib.contextmanager
def files_restored(sandbox, services):
    """At the end, restart the services with the configuration that they had."""
    originals = {
        path: path.read_text() for path in sandbox.etc.iterdir() if path.is_file()
    }
    try:
        yield
    finally:
        for path, text in originals.items():
            if path.read_text() != text:
                path.write_text(text)
        cloud.restart(sandbox, services, str)


@contextlib.contextmanager
def edited(sandbox, settings_by_service):
    """Add to configuration files; at the end, restart the services without that."""
    with files_restored(sandbox, settings_by_service):
        for service, settings in settings_by_service.items():
            with sandbox.config_file(service).open('a') as file:
                file.write(f'\n{settings}')
        yield


@contextlib.contextmanager
def appended(sandbox, settings_by_service):
    with edited(sandbox, settings_by_service):
        cloud.restart(sandbox, settings_by_service, str)
        yield


@contextlib.contextmanager
def frozen(sandbox, service):
    process = processes.find(sandbox, service)
    process.suspend()
    try:
        yield
    finally:
        process.resume()


@contextlib.contextmanager
def nova_on(sandbox, database_url, workers=1):
    """Run Nova as ``up --database-url --workers`` does, and yield that sandbox."""
    changed = dataclasses.replace(sandbox, database_url=database_url, workers=workers)
    cloud.down(sandbox, ['nova'])
    try:
        cloud.up(changed, str)
        yield changed
    finally:
        cloud.down(changed, ['nova'])
        cloud.up(sandbox, str)


@contextlib.contextmanager
def not_in_catalog(sandbox_cloud, service_type):
    keystone = sandbox_cloud.admin.sdk.identity
    (service,) = keystone.services(type=service_type)
    keystone.update_service(service, is_enabled=False)
    try:
        yield
    finally:
        keystone.update_service(service, is_enabled=True)
