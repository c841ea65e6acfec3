"""The benchmark's servers: each has ten tags, and each group has ten servers."""

import os

import sqlalchemy as sa

from nova_tags.model import paging
from nova_tags.store import schema
from tests.support import clones


def tags_of(number):
    fixed = {f'key{n}': f'value{n}' for n in range(7)}
    return {
        'Name': f'server{number}',
        'group': f'g{number // 10}',
        'env': 'prod',
        **fixed,
    }


class Fleet:
    def __init__(self, cloud):
        self.cloud = cloud
        self._engine = sa.create_engine(
            cloud.sandbox.database_url, poolclass=sa.NullPool
        )
        self.user = cloud.new_member()
        self.real = self.user.create_server(networked=True)
        self.servers = [self.real]
        self._tag(self.user.project_id, self.servers, 0)

    def grow_to(self, count):
        made = clones.clone(self.cloud.sandbox, self.real, count - len(self.servers))
        self._tag(self.user.project_id, made, len(self.servers))
        self.servers += made

    def add_neighbour(self, project_id, count):
        made = clones.map_only(
            self.cloud.sandbox, self.real, count, project_id=project_id
        )
        self._tag(project_id, made, 0)

    def add_history(self, count):
        """Record changes of the project's other resources, one a second."""
        with self._engine.begin() as connection:
            connection.exec_driver_sql(
                'INSERT INTO ec2_tags_history (changed_at, project_id, resource_type, '
                'resource_id, tag_key, value_after, request_id) '
                "SELECT 1e15 + seq * 1e6, %s, 'instance', LPAD(seq DIV 10, 36, 'a'), "
                f"'k', 'v', LPAD(seq, 40, 'r') FROM seq_1_to_{count}",
                (self.user.project_id,),
            )

    def settle(self):
        """Do what a database does by itself in time: flush, and gather statistics."""
        for name in ('api', 'main'):
            with clones.nova_database(self.cloud.sandbox, name) as database:
                database.executescript('ANALYZE; PRAGMA wal_checkpoint(TRUNCATE);')
        with self._engine.connect() as connection:
            connection.exec_driver_sql('ANALYZE TABLE ec2_tags, ec2_tags_history')
            connection.exec_driver_sql(
                'FLUSH TABLES ec2_tags, ec2_tags_history FOR EXPORT'
            )
        os.sync()

    def _tag(self, project_id, servers, first_number):
        resource_keys = [
            {'project_id': project_id, 'resource_type': 'instance', 'resource_id': each}
            for each in servers
        ]
        rows = (
            {**resource_key, 'tag_key': key, 'tag_value': value}
            for number, resource_key in enumerate(resource_keys, first_number)
            for key, value in tags_of(number).items()
        )
        with self._engine.begin() as connection:
            connection.execute(
                schema.resources.insert().values(writes=1), resource_keys
            )
            for batch in paging.batches(rows, 10_000):
                connection.execute(schema.tags.insert(), batch)
