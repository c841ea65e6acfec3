"""Usage with one month in the ledger and with twelve, and closing and exporting a bill.

It runs the service on MariaDB, in a process of its own for each measurement, with
Nova's databases from the sandbox.
"""

import datetime
import json
import random
import statistics
import subprocess
import sys
import time
import uuid

import sqlalchemy as sa
import webob

from bench import timing
from nova_tags.model import ledger, meters, times
from nova_tags.model.meters import GIB, Size
from nova_tags.model.records import ResourceKey
from nova_tags.store import schema
from nova_tags.store.ledger import LedgerStore
from nova_tags.store.regions import Region

PROJECTS, RESOURCES = 5000, 100_000
FIRST_MONTH = datetime.datetime(2025, 1, 1, tzinfo=datetime.UTC)
RATES = {'currency': 'EUR', **dict.fromkeys(meters.METERS, '0.0123')}
# The database that keeps one month, so that the two can be read in turns.
_COPY = 'one_month'
_TURNS = 5


def run(cloud):
    twelve_months = [cloud.sandbox.config_file('nova')]
    one_month = [*twelve_months, cloud.sandbox.root / 'one-month.conf']
    url = sa.make_url(cloud.sandbox.database_url).set(database=_COPY)
    one_month[-1].write_text(f'[ec2_tags_database]\nconnection = {url}\n')

    def measure(task, config_files=twelve_months):
        command = [sys.executable, '-W', 'ignore', '-m', 'bench.bills', task]
        done = subprocess.run(
            [*command, *config_files], check=True, stdout=subprocess.PIPE, text=True
        )
        return json.loads(done.stdout.splitlines()[-1])

    cloud.admin.tags.costs.set_rates(RATES)
    for task in ('store_first_month', 'copy_database', 'store_other_months'):
        measure(task)
    timing.header('Usage of a month', 'One month stored', 'Twelve', 'Ratio', 'Target')
    for task in ('cloud_usage', 'project_usage'):
        turns = [(measure(task, one_month)[0], measure(task)[0]) for _ in range(_TURNS)]
        one, twelve = map(statistics.median, zip(*turns, strict=True))
        timing.row(
            task,
            f'{one * 1000:,.0f}',
            f'{twelve * 1000:,.0f}',
            f'{twelve / one:.2f}',
            1.3,
        )
    timing.header('Bill', 'Seconds', "The process's peak MB", 'Target')
    for task in ('idle', 'close', 'export_by_resource', 'export_focus'):
        seconds, megabytes = measure(task)
        timing.row(task, f'{seconds:.1f}', f'{megabytes:.0f}', 300)


class Tasks:
    def __init__(self, config_files):
        from nova_tags.backends import nova
        from nova_tags.service import wiring
        from nova_tags.store import database

        self.service = wiring.for_command(config_files, [])
        self.admin = self.service.authentication.as_admin('bench')
        self.admin.context.roles, self.admin.context.project_id = ['admin'], f'{0:032x}'
        self.db = database.Database.from_config(self.service.conf, no_timeout=True)
        self.store = LedgerStore(self.db, Region(self.db, nova.cell_uuids))
        self.month = ledger.Span(FIRST_MONTH, times.month_end(FIRST_MONTH))

    def store_first_month(self):
        for type_name in meters.type_names():
            self.store.cover(type_name, ledger.Span(FIRST_MONTH, times.now()))
        self._store(self.month)

    def copy_database(self):
        with self.db.transaction() as connection:
            connection.exec_driver_sql(f'CREATE DATABASE {_COPY}')
            for table in connection.exec_driver_sql('SHOW TABLES').scalars().all():
                copy = f'{_COPY}.{table}'
                connection.exec_driver_sql(f'CREATE TABLE {copy} LIKE {table}')
                connection.exec_driver_sql(f'INSERT INTO {copy} SELECT * FROM {table}')
                connection.exec_driver_sql(f'ANALYZE TABLE {copy}')

    def store_other_months(self):
        """Copy the first month, with other resources and later times."""
        month = FIRST_MONTH
        first = int(FIRST_MONTH.timestamp() * 10**6)
        shifts = []
        for _ in range(11):
            month = times.month_end(month)
            shifts.append(f'SELECT {int(month.timestamp() * 10**6) - first} AS shift')
        with self.db.transaction() as connection:
            for table in (schema.ledger, schema.tags, schema.history):
                names = [
                    column.name for column in table.columns if column.name != 'number'
                ]
                copied = dict.fromkeys(
                    ('month', 'started_at', 'changed_at'), '{} + shift'
                )
                # Every month has 28 days.
                copied['ended_at'] = f'{first} + shift + 28 * 86400000000'
                copied['resource_id'] = 'MD5(CONCAT(resource_id, shift))'
                values = ', '.join(
                    copied.get(name, '{}').format(name) for name in names
                )
                order = (
                    'shift'
                    if table is schema.history
                    else ', '.join(
                        str(names.index(column.name) + 1)
                        for column in table.primary_key
                    )
                )
                connection.exec_driver_sql(
                    f'INSERT INTO {table.name} ({", ".join(names)}) SELECT {values} '
                    f'FROM {table.name}, ({" UNION ".join(shifts)}) AS shifts '
                    f'ORDER BY {order}'
                )
        self._settle()

    def _settle(self):
        """Do what a database does by itself in time: flush, and gather statistics."""
        tables = 'ec2_tags, ec2_tags_history, ec2_tags_ledger'
        with self.db.transaction() as connection:
            connection.exec_driver_sql(f'ANALYZE TABLE {tables}')
            connection.exec_driver_sql(f'FLUSH TABLES {tables} FOR EXPORT')
            connection.exec_driver_sql('UNLOCK TABLES')

    def _store(self, month):
        """Each resource has three tags, and their history."""
        chance, type_names = random.Random(month.start.month), meters.type_names()
        for first in range(0, RESOURCES, 1000):
            type_name = type_names[first // 1000 % len(type_names)]
            periods, tags, records = {}, [], []
            for number in range(first, first + 1000):
                made = str(uuid.UUID(int=chance.getrandbits(128)))
                key = ResourceKey(f'{number % PROJECTS:032x}', type_name, made)
                start = month.start + datetime.timedelta(
                    seconds=chance.randrange(10**6)
                )
                size = Size(2, 4096, 20, chance.randrange(1, 9) * GIB, 'medium')
                periods[made] = [
                    ledger.Period(key, start, month.end, size, f'resource-{number}')
                ]
                for name in ('team', 'env', 'owner'):
                    row, value = (
                        {**key._asdict(), 'tag_key': name},
                        f'{name}-{chance.randrange(4)}',
                    )
                    tags.append(row | {'tag_value': value})
                    records.append(row | {'value_after': value, 'changed_at': start})
            self.store.replace(type_name, periods)
            with self.db.transaction() as connection:
                connection.execute(schema.tags.insert(), tags)
                connection.execute(schema.history.insert(), records)
        self._settle()

    def cloud_usage(self):
        return self._usage(self.admin, 1, PROJECTS)

    def project_usage(self):
        return self._usage(self.admin.in_own_project(), 50, 1)

    def _usage(self, caller, repeats, projects):
        seconds = []
        for _ in range(repeats):
            started = time.monotonic()
            lines = self.service.usage.report(caller, 'team', self.month, False).lines
            assert len({line.project_id for line in lines}) == projects
            seconds.append(time.monotonic() - started)
        return statistics.median(seconds)

    def idle(self):
        self.service.bills.list_with_totals(self.admin)

    def close(self):
        _, total = self.service.bills.close(self.admin, self.month, False, False, False)
        assert total > 0

    def export_by_resource(self):
        from nova_tags.api.native import bills

        self._export(bills.download, '/?key=team&by=resource')

    def export_focus(self):
        from nova_tags.api.native import bills

        self._export(bills.download_focus, '/')

    def _export(self, handler, url):
        ((bill, _),) = self.service.bills.list_with_totals(self.admin)
        answer = handler(self.service, webob.Request.blank(url), self.admin, bill.id)
        assert sum(chunk.count(b'\n') for chunk in answer.app_iter) > RESOURCES


if __name__ == '__main__':
    tasks = Tasks(sys.argv[2:])
    started = time.monotonic()
    seconds = getattr(tasks, sys.argv[1])() or time.monotonic() - started
    print(json.dumps([seconds, timing.peak_megabytes('self')]))
