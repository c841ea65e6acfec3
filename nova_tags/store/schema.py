"""The tables. ``db_migrations`` creates them."""

import datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import mysql

from nova_tags.model import rules

MYSQL_DIALECTS = ('mysql', 'mariadb')
MAX_NAME_LENGTH = 255


class _Utf8Bytes(sa.TypeDecorator[str]):
    impl = sa.VARBINARY
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: sa.Dialect) -> Any:
        return value if value is None else value.encode()

    def process_result_value(self, value: Any, dialect: sa.Dialect) -> str | None:
        return value if value is None else value.decode()


class _Microseconds(sa.TypeDecorator[datetime.datetime]):
    """A time as a number, which no database rounds or moves to its own zone."""

    impl = sa.BigInteger
    cache_ok = True
    _EPOCH = datetime.datetime.fromtimestamp(0, datetime.UTC)
    _UNIT = datetime.timedelta(microseconds=1)

    def process_bind_param(self, value: Any, dialect: sa.Dialect) -> Any:
        return value if value is None else (value - self._EPOCH) // self._UNIT

    def process_result_value(self, value: Any, dialect: sa.Dialect) -> Any:
        return value if value is None else self._EPOCH + value * self._UNIT


def _exact_text(length: int) -> sa.types.TypeEngine[str]:
    """Text that compares and sorts byte by byte on every database.

    MySQL and MariaDB share no collation that does, and Nova's connection to them
    often cannot carry emoji as text.
    """
    return (
        sa.String(length)
        .with_variant(sa.String(length, collation='C'), 'postgresql')
        .with_variant(_Utf8Bytes(4 * length), *MYSQL_DIALECTS)
    )


def storable_name(name: str | None) -> str | None:
    """Other services allow names that our columns cannot hold."""
    return name and rules.UNSTORABLE.sub('\ufffd', name)[:MAX_NAME_LENGTH]


def _resource_columns() -> list[sa.Column[str]]:
    return [
        sa.Column('project_id', _exact_text(64), primary_key=True),
        sa.Column('resource_type', _exact_text(32), primary_key=True),
        sa.Column('resource_id', _exact_text(36), primary_key=True),
    ]


_LONG_TEXT = sa.Text().with_variant(mysql.MEDIUMTEXT(), *MYSQL_DIALECTS)

metadata = sa.MetaData()

tags = sa.Table(
    'ec2_tags',
    metadata,
    *_resource_columns(),
    sa.Column('tag_key', _exact_text(rules.MAX_KEY_LENGTH), primary_key=True),
    sa.Column('tag_value', _exact_text(rules.MAX_VALUE_LENGTH), nullable=False),
    sa.Index(
        'ec2_tags_by_key',
        'tag_key',
        'project_id',
        'tag_value',
        'resource_type',
        'resource_id',
    ),
    sa.Index('ec2_tags_by_value', 'tag_value', 'project_id'),
    sa.Index('ec2_tags_by_resource', 'resource_id'),
)

# A row for each resource whose tags were ever written. Writers lock it first, which
# puts them in a queue even while the resource has no tag row to lock.
resources = sa.Table(
    'ec2_tags_resources',
    metadata,
    *_resource_columns(),
    sa.Column('writes', sa.BigInteger, nullable=False),
    # The RegionMark of the last writer.
    sa.Column('region_name', _exact_text(255)),
    sa.Column('cell_uuid', _exact_text(36)),
)

# The ids that the retired ec2-api gave out. Whoever uses one must still be able to
# reach the resource.
aliases = sa.Table(
    'ec2_tags_aliases',
    metadata,
    sa.Column('ec2_id', _exact_text(30), primary_key=True),
    sa.Column('resource_id', _exact_text(36), nullable=False),
    sa.Index('ec2_tags_aliases_by_resource', 'resource_id'),
)

# All of one owner's tag policies, so that one read tells whether any has changed.
policies = sa.Table(
    'ec2_tags_policies',
    metadata,
    # A project's id, '' for the cloud, or '*' for the row that every change touches.
    sa.Column('owner', _exact_text(64), primary_key=True),
    sa.Column('revision', sa.String(32), nullable=False),
    # JSON in ASCII: each policy by its name.
    sa.Column('documents', _LONG_TEXT, nullable=False),
)

# A row for each change of one tag, written in the same transaction. NULL is no tag.
history = sa.Table(
    'ec2_tags_history',
    metadata,
    sa.Column(
        'number', sa.BigInteger().with_variant(sa.Integer(), 'sqlite'), primary_key=True
    ),
    sa.Column('changed_at', _Microseconds, nullable=False),
    *(
        sa.Column(column.name, column.type, nullable=False)
        for column in tags.primary_key
    ),
    sa.Column('value_before', _exact_text(rules.MAX_VALUE_LENGTH)),
    sa.Column('value_after', _exact_text(rules.MAX_VALUE_LENGTH)),
    sa.Column('user_id', _exact_text(64)),
    sa.Column('service_user_id', _exact_text(64)),
    sa.Column('via', _exact_text(32)),
    sa.Column('request_id', _exact_text(64)),
    sa.Column('global_request_id', _exact_text(64)),
    sa.Column('user_name', _exact_text(MAX_NAME_LENGTH)),
    sa.Column('is_creation', sa.Boolean),
    sa.Column('resource_name', _exact_text(MAX_NAME_LENGTH)),
    sa.Index('ec2_tags_history_by_time', 'changed_at', 'number'),
    sa.Index('ec2_tags_history_by_project', 'project_id', 'changed_at', 'number'),
    sa.Index('ec2_tags_history_in_order', 'project_id', 'number'),
    sa.Index('ec2_tags_history_of_tag', 'resource_id', 'tag_key', 'changed_at'),
    sa.Index('ec2_tags_history_by_key', 'tag_key', 'project_id', 'number'),
    sa.Index('ec2_tags_history_by_user', 'user_id', 'number'),
    sa.Index('ec2_tags_history_by_user_name', 'user_name', 'user_id'),
    sa.Index('ec2_tags_history_by_name', 'resource_name', 'project_id'),
    sa.Index('ec2_tags_history_by_request', 'request_id'),
    sa.Index('ec2_tags_history_by_global_request', 'global_request_id'),
)

# The history is whole from the latest of these times.
trims = sa.Table(
    'ec2_tags_trims',
    metadata,
    sa.Column('horizon', _Microseconds, primary_key=True, autoincrement=False),
)

# The servers whose guests may read their tags from the metadata service.
guests = sa.Table('ec2_tags_guests', metadata, *_resource_columns())

# A row for each request for new servers, from before Nova acts until the tags are set.
launches = sa.Table(
    'ec2_tags_launches',
    metadata,
    sa.Column('request_id', _exact_text(64), primary_key=True),
    sa.Column('requested_at', _Microseconds, nullable=False),
    # JSON in ASCII: the other fields of a Launch.
    sa.Column('document', _LONG_TEXT, nullable=False),
)

# The last run of each job in each region, and the lease of the agent that runs it now.
jobs = sa.Table(
    'ec2_tags_jobs',
    metadata,
    # The region's oldest cell, as in its RegionMark.
    sa.Column('cell_uuid', _exact_text(36), primary_key=True),
    sa.Column('name', _exact_text(64), primary_key=True),
    sa.Column('run_interval', sa.Integer),
    sa.Column('listed_at', _Microseconds),
    sa.Column('started_at', _Microseconds),
    sa.Column('succeeded_at', _Microseconds),
    sa.Column('has_failed', sa.Boolean),
    sa.Column('summary', _exact_text(MAX_NAME_LENGTH)),
    sa.Column('lease_id', sa.String(32)),
    sa.Column('leased_until', _Microseconds),
)

# What jobs remember of a resource, such as where its tags came from.
sources = sa.Table(
    'ec2_tags_sources',
    metadata,
    sa.Column('kind', _exact_text(16), primary_key=True),
    sa.Column('resource_type', _exact_text(32), primary_key=True),
    sa.Column('resource_id', _exact_text(36), primary_key=True),
    sa.Column('project_id', _exact_text(64), primary_key=True),
    sa.Column('recorded_at', _Microseconds, nullable=False),
    # JSON in ASCII. ``store.sources`` describes each kind.
    sa.Column('document', _LONG_TEXT, nullable=False),
)

# The region of each of Nova's cells. The tables below keep each region's rows apart,
# under an id that outlasts any one cell.
regions = sa.Table(
    'ec2_tags_regions',
    metadata,
    sa.Column('cell_uuid', _exact_text(36), primary_key=True),
    sa.Column('region_id', _exact_text(36), nullable=False),
)


def _region_column() -> sa.Column[str]:
    return sa.Column('region_id', _exact_text(36), primary_key=True)


def _time_key(name: str) -> sa.Column[datetime.datetime]:
    return sa.Column(name, _Microseconds, primary_key=True, autoincrement=False)


# A row for each month of a period that has ended, so that a month is read alone.
ledger = sa.Table(
    'ec2_tags_ledger',
    metadata,
    _region_column(),
    # Its first moment. A period that still lasts has one row, in the month OPEN.
    _time_key('month'),
    *_resource_columns(),
    _time_key('started_at'),
    sa.Column('ended_at', _Microseconds, nullable=False),
    sa.Column('vcpus', sa.Integer, nullable=False),
    sa.Column('ram_mb', sa.Integer, nullable=False),
    sa.Column('disk_gb', sa.BigInteger, nullable=False),
    sa.Column('stored_bytes', sa.BigInteger, nullable=False),
    sa.Column('variant', _exact_text(MAX_NAME_LENGTH)),
    sa.Column('is_stopped', sa.Boolean, nullable=False),
    sa.Column('name', _exact_text(MAX_NAME_LENGTH)),
    sa.Column('is_estimated', sa.Boolean, nullable=False),
    sa.Index('ec2_tags_ledger_by_resource', 'resource_id'),
)

# The times in which the job "meter" has listed a type often enough.
coverage = sa.Table(
    'ec2_tags_coverage',
    metadata,
    _region_column(),
    sa.Column('resource_type', _exact_text(32), primary_key=True),
    _time_key('started_at'),
    sa.Column('ended_at', _Microseconds, nullable=False),
)

# Nova keeps nothing of a flavor that is deleted.
flavors = sa.Table(
    'ec2_tags_flavors',
    metadata,
    _region_column(),
    sa.Column('row_id', sa.Integer, primary_key=True, autoincrement=False),
    _time_key('created_at'),
    # JSON in ASCII: the fields of a Size.
    sa.Column('document', _LONG_TEXT, nullable=False),
)

rates = sa.Table(
    'ec2_tags_rates',
    metadata,
    _region_column(),
    # JSON in ASCII, as the admin gave it.
    sa.Column('document', _LONG_TEXT, nullable=False),
)

bills = sa.Table(
    'ec2_tags_bills',
    metadata,
    _region_column(),
    sa.Column('id', _exact_text(36), primary_key=True),
    sa.Column('started_at', _Microseconds, nullable=False),
    sa.Column('ended_at', _Microseconds, nullable=False),
    sa.Column('closed_at', _Microseconds, nullable=False),
    # Nobody sees a bill while its charges are being written.
    sa.Column('is_complete', sa.Boolean, nullable=False),
    # JSON in ASCII: the other fields of a Bill.
    sa.Column('document', _LONG_TEXT, nullable=False),
)

bill_accounts = sa.Table(
    'ec2_tags_bill_accounts',
    metadata,
    sa.Column('bill_id', _exact_text(36), primary_key=True),
    sa.Column('project_id', _exact_text(64), primary_key=True),
    sa.Column('name', _exact_text(MAX_NAME_LENGTH)),
    sa.Column('total_cents', sa.BigInteger, nullable=False),
    sa.Column('charge_count', sa.Integer, nullable=False),
)

bill_charges = sa.Table(
    'ec2_tags_bill_charges',
    metadata,
    sa.Column('bill_id', _exact_text(36), primary_key=True),
    sa.Column('project_id', _exact_text(64), primary_key=True),
    sa.Column('number', sa.Integer, primary_key=True, autoincrement=False),
    # JSON in ASCII: the fields of a Charge, in order.
    sa.Column('document', _LONG_TEXT, nullable=False),
)

budgets = sa.Table(
    'ec2_tags_budgets',
    metadata,
    _region_column(),
    sa.Column('project_id', _exact_text(64), primary_key=True),
    sa.Column('name', _exact_text(64), primary_key=True),
    # JSON in ASCII: the other fields of a Budget.
    sa.Column('document', _LONG_TEXT, nullable=False),
)

# The notices that were sent, so that none is sent again.
notices = sa.Table(
    'ec2_tags_notices',
    metadata,
    _region_column(),
    sa.Column('id', _exact_text(36), primary_key=True),
    sa.Column('published_at', _Microseconds),
    # When its mail was sent, or was found to have nowhere to go.
    sa.Column('mailed_at', _Microseconds),
    # JSON in ASCII: the other fields of a Notice.
    sa.Column('document', _LONG_TEXT, nullable=False),
)

# Each step that expiry or a schedule has taken, written before Nova is asked.
steps = sa.Table(
    'ec2_tags_steps',
    metadata,
    sa.Column('id', _exact_text(36), primary_key=True),
    sa.Column('taken_at', _Microseconds, nullable=False),
    sa.Column('project_id', _exact_text(64), nullable=False),
    sa.Column('resource_id', _exact_text(36), nullable=False),
    sa.Column('name', _exact_text(MAX_NAME_LENGTH)),
    sa.Column('policy', _exact_text(64), nullable=False),
    sa.Column('step', _exact_text(16), nullable=False),
    sa.Column('outcome', _exact_text(16), nullable=False),
    sa.Column('detail', _exact_text(MAX_NAME_LENGTH)),
    sa.Index('ec2_tags_steps_by_project', 'project_id', 'taken_at', 'id'),
    sa.Index('ec2_tags_steps_by_time', 'taken_at', 'id'),
)
