"""The resources of a made-up cloud, and what the tag database holds about them."""

import datetime
import json
import random
import uuid
from typing import NamedTuple

import sqlalchemy as sa

from nova_tags.model import paging, times
from nova_tags.model.records import ResourceKey
from nova_tags.store import schema

# Of the usual cloud.
PROJECTS, DELETED_SERVERS, HISTORY_ROWS = 500, 10_000, 500_000
RESOURCES = {
    'instance': 3500,
    'volume': 500,
    'network-interface': 400,
    'snapshot': 200,
    'image': 100,
    'elastic-ip': 70,
    'backup': 50,
    'vpc': 50,
    'subnet': 50,
    'route-table': 50,
    'security-group': 30,
}
# Of each ten resources, the project that asks has this many.
OWN_IN_TEN = 3
HISTORY_DAYS = 400
_USERS, _ROWS_PER_REQUEST = 200, 10
_ENVIRONMENTS = ['prod', 'sandbox', 'dev', 'dev', 'test', 'test', 'test']
POLICY = {
    'mode': 'enforce',
    'keys': {
        'team': {'required': True},
        'env': {'values': sorted(set(_ENVIRONMENTS)), 'inherit': True},
    },
    'guards': [{'match': {'env': 'prod'}}],
    'expiry': [{'match': {'env': 'sandbox'}, 'after': '900d'}],
    'schedules': [{'match': {'env': 'dev'}, 'running': '00:00-24:00'}],
}


class Addition(NamedTuple):
    project_ids: list[str]
    live: list[ResourceKey]
    deleted: list[ResourceKey]


class TagData:
    def __init__(self, engine, project_id):
        self.engine = engine
        self.project_id = project_id
        self.size = 0
        self.project_ids, self.live = [], []
        self._random = random.Random(1)

    def own(self, type_name):
        return sorted(
            key.resource_id
            for key in self.live
            if (key.project_id, key.resource_type) == (self.project_id, type_name)
        )

    def grow_to(self, size):
        """1 is the usual size. Return what is new, for the other services to have."""
        more, self.size = size - self.size, size
        project_ids = [self._uuid().hex for _ in range(int(PROJECTS * more))]
        live = [
            key
            for type_name, count in RESOURCES.items()
            for key in self._keys(type_name, count * more, project_ids)
        ]
        deleted = self._keys('instance', DELETED_SERVERS * more, project_ids)
        self._add_tags([*live, *deleted])
        self._add_policies(project_ids)
        self._replace_history(int(HISTORY_ROWS * size))
        self.project_ids += project_ids
        self.live += live
        self.settle()
        return Addition(project_ids, live, deleted)

    def settle(self):
        """Do what a database does by itself in time: gather statistics."""
        tables = 'ec2_tags, ec2_tags_history, ec2_tags_ledger, ec2_tags_resources'
        is_postgresql = self.engine.name == 'postgresql'
        with self.engine.connect() as connection:
            connection.execution_options(isolation_level='AUTOCOMMIT').exec_driver_sql(
                f'{"VACUUM ANALYZE" if is_postgresql else "ANALYZE TABLE"} {tables}'
            )

    def _uuid(self):
        return uuid.UUID(int=self._random.getrandbits(128), version=4)

    def _keys(self, type_name, count, project_ids):
        return [
            ResourceKey(
                self.project_id
                if number % 10 < OWN_IN_TEN
                else self._random.choice(project_ids),
                type_name,
                str(self._uuid()),
            )
            for number in range(int(count))
        ]

    def _add_tags(self, resource_keys):
        rows = []
        for number, key in enumerate(resource_keys):
            tags = {
                'Name': key.resource_id[:13],
                'env': _ENVIRONMENTS[number % len(_ENVIRONMENTS)],
                # The project that asks has about ten resources in each group.
                'group': f'{self.size}-{number // 33}',
            }
            # One in eleven breaks the policy.
            if number % 11:
                tags['team'] = f'team{number % 13}'
            rows += [
                {**key._asdict(), 'tag_key': name, 'tag_value': value}
                for name, value in tags.items()
            ]
        rows.sort(key=lambda row: tuple(row.values()))
        with self.engine.begin() as connection:
            connection.execute(
                schema.resources.insert().values(writes=1),
                [key._asdict() for key in sorted(resource_keys)],
            )
            for batch in paging.batches(rows, 10_000):
                connection.execute(schema.tags.insert(), batch)

    def _add_policies(self, project_ids):
        rows = [
            {
                'owner': owner,
                'revision': self._uuid().hex,
                'documents': json.dumps({'rules': {**POLICY, 'projects': [owner]}}),
            }
            for owner in project_ids
        ]
        with self.engine.begin() as connection:
            connection.execute(schema.policies.insert(), rows)

    def _replace_history(self, count):
        """Spread changes evenly over the days and resources. A tenth are of team."""
        with self.engine.begin() as connection:
            schema.history.drop(connection)
            # Without its indexes, which are built far faster afterwards.
            connection.execute(sa.schema.CreateTable(schema.history))
            connection.execute(_history_rows(connection, count))
            for index in schema.history.indexes:
                index.create(connection)


def _history_rows(connection, count):
    resources = schema.resources.c
    resource_count = connection.scalar(
        sa.select(sa.func.count()).select_from(schema.resources)
    )
    numbered = sa.select(
        resources.project_id,
        resources.resource_type,
        resources.resource_id,
        sa.func.row_number().over(order_by=resources.resource_id).label('place'),
    ).subquery()
    rounds = sa.union_all(
        *(
            sa.select(sa.literal(number, sa.BigInteger).label('round'))
            for number in range(-(-count // resource_count))
        )
    ).subquery()
    number = rounds.c.round * resource_count + numbered.c.place
    days = datetime.timedelta(days=HISTORY_DAYS)
    first_microsecond = int((times.now() - days).timestamp() * 10**6)
    step = days // datetime.timedelta(microseconds=1) // count

    def text(prefix, value):
        return sa.func.concat(prefix, value)

    values = {
        'changed_at': number * step + first_microsecond,
        'project_id': numbered.c.project_id,
        'resource_type': numbered.c.resource_type,
        'resource_id': numbered.c.resource_id,
        'tag_key': sa.case(
            ((rounds.c.round + numbered.c.place) % 10 == 0, 'team'),
            else_=text('key', number % 9),
        ),
        'value_before': text('team', number % 13),
        'value_after': text('team', (number + 1) % 13),
        'user_id': text('user-id', number % _USERS),
        'user_name': text('user', number % _USERS),
        'request_id': text('req-', number // _ROWS_PER_REQUEST),
        'resource_name': text('name', numbered.c.place),
    }
    rows = (
        sa.select(*values.values())
        .select_from(rounds.join(numbered, sa.true()))
        .where(number <= count)
        .order_by(rounds.c.round, numbered.c.place)
    )
    return schema.history.insert().from_select(list(values), rows)
