"""The sandbox as a cloud of a given size, and the values that the cases need."""

import datetime
import functools
import itertools
import pathlib
import sqlite3

import sqlalchemy as sa
import yaml

from bench.scale import copies, tag_data
from nova_tags.model import meters, paging, times
from nova_tags.sandbox import clients
from nova_tags.service import history
from nova_tags.store import schema
from nova_tags.store.history_search import Position
from tests.support.cloud import ec2_id

RATES = {'currency': 'EUR', **dict.fromkeys(meters.METERS, '0.0123')}
BUDGET = {'match': {'team': 'team1'}, 'amount': '1000000'}
# A deep page starts this far into a list.
_DEPTH = 0.85


class Site:
    def __init__(self, cloud, directory):
        self.cloud, self.directory = cloud, pathlib.Path(directory)
        self.user = cloud.new_member().colleague('manager')
        self.real = self.user.create_one_of_each()
        self.real['instance'] = self.user.create_server(networked=True)
        self.real['backup'] = self.user.create_backup(self.real['volume'])
        self.server_on_volume = self.user.create_server_on(self.user.create_volume())
        self.expiring = self.user.create_server({'env': 'sandbox'})
        # An EC2 id of what never had a tag costs a list of the project's resources.
        for type_name, uuid in self.real.items():
            self.user.tags.update(type_name, uuid, {'k': ''})
        self.user.tags.set_policy('rules', tag_data.POLICY)
        cloud.admin.tags.costs.set_rates(RATES)
        self.user.compute.put('/os-ec2-tag-budgets/team', json={'budget': BUDGET})
        engine = sa.create_engine(cloud.sandbox.database_url, poolclass=sa.NullPool)
        self.data = tag_data.TagData(engine, self.user.project_id)
        self._values = map('v{}'.format, itertools.count())
        self.values = {}
        self.aws = functools.cache(
            lambda api: clients.aws(
                api, cloud.sandbox.ec2_url, self.user.keys, read_timeout=300
            )
        )

    def new_value(self):
        return next(self._values)

    def grow_to(self, size):
        addition = self.data.grow_to(size)
        copies.add(self.cloud.sandbox, self.user.project_id, self.real, addition)
        with self.data.engine.begin() as connection:
            # So that "meter" takes over the past again.
            for table in (schema.ledger, schema.coverage):
                connection.execute(table.delete())
            budget = connection.execute(sa.select(schema.budgets).limit(1)).one()
            connection.execute(
                schema.budgets.insert(),
                [budget._asdict() | {'project_id': id} for id in addition.project_ids],
            )
        # This makes the workers read the policies that were inserted.
        self.user.tags.set_policy('rules', tag_data.POLICY)
        self._note_values()
        self._write_files()

    def remove_bills(self):
        with self.data.engine.begin() as connection:
            for table in (schema.bill_charges, schema.bill_accounts, schema.bills):
                connection.execute(table.delete())

    def _note_values(self):
        this_month = times.month_start(times.now())
        last_month = times.month_start(this_month - datetime.timedelta(days=1))
        long_ago = times.now() - datetime.timedelta(_DEPTH * tag_data.HISTORY_DAYS)
        old_number = int((1 - _DEPTH) * tag_data.HISTORY_ROWS * self.data.size)
        self.servers = self.data.own('instance')
        self.values |= {
            'project': self.user.project_id,
            'server': self.real['instance'],
            'volume': self.real['volume'],
            'expiring': self.expiring,
            'old_server': self.servers[0],
            'old_name': self.servers[0][:13],
            'group': f'{min(self.data.size, 1)}-1',
            'this_month': f'{this_month:%F}',
            'last_month': f'{last_month:%F}',
            'long_ago': f'{long_ago:%F}',
            'deep_change': history.marker_of(Position(old_number)),
            'deep_tag': paging.encode(
                [self.user.project_id, 'instance', self.deep('instance'), '']
            ),
            'deep_violation': paging.encode(
                ['instance', self.deep('instance'), *[''] * 5]
            ),
            'files': self.directory,
        }
        for type_name in tag_data.RESOURCES:
            position = [type_name, self.deep(type_name)]
            self.values[f'deep_{type_name}'] = paging.encode(position)

    def deep(self, type_name):
        own = self.data.own(type_name)
        return own[int(_DEPTH * len(own))]

    def ec2_id(self, type_name):
        return ec2_id(self.real[type_name], type_name)

    def _write_files(self):
        (self.directory / 'policy.yaml').write_text(yaml.safe_dump(tag_data.POLICY))
        old = self.directory / 'ec2api.db'
        old.unlink(missing_ok=True)
        (self.directory / 'ec2api.conf').write_text(
            f'[database]\nconnection = sqlite:///{old}\n'
        )
        servers = [key for key in self.data.live if key.resource_type == 'instance']
        old_ids = {f'i-{number:08x}': key for number, key in enumerate(servers)}
        with sqlite3.connect(old) as database:
            database.execute('CREATE TABLE items (id, os_id)')
            database.execute('CREATE TABLE tags (project_id, item_id, key, value)')
            database.executemany(
                'INSERT INTO items VALUES (?, ?)',
                [(old_id, key.resource_id) for old_id, key in old_ids.items()],
            )
            database.executemany(
                "INSERT INTO tags VALUES (?, ?, 'old', 'yes')",
                [(key.project_id, old_id) for old_id, key in old_ids.items()],
            )
