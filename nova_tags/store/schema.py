"""The tables. ``db_migrations`` creates them."""

from typing import Any

import sqlalchemy as sa

from nova_tags.model import rules

MYSQL_DIALECTS = ('mysql', 'mariadb')


class _Utf8Bytes(sa.TypeDecorator[str]):
    impl = sa.VARBINARY
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: sa.Dialect) -> Any:
        return value if value is None else value.encode()

    def process_result_value(self, value: Any, dialect: sa.Dialect) -> str | None:
        return value if value is None else value.decode()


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


def _resource_columns() -> list[sa.Column[str]]:
    return [
        sa.Column('project_id', _exact_text(64), primary_key=True),
        sa.Column('resource_type', _exact_text(32), primary_key=True),
        sa.Column('resource_id', _exact_text(36), primary_key=True),
    ]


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
