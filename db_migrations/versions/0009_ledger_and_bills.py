"""Add the ledger, rates, bills, budgets and notices."""

from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import mysql

revision = '0009'
down_revision = '0008'


def _text(name: str, length: int, **options: Any) -> sa.Column[str]:
    exact = (
        sa.String(length)
        .with_variant(sa.String(length, collation='C'), 'postgresql')
        .with_variant(sa.VARBINARY(4 * length), 'mysql', 'mariadb')
    )
    return sa.Column(name, exact, **options)


def _text_key(name: str, length: int) -> sa.Column[str]:
    return _text(name, length, primary_key=True)


def _number_key(name: str, number_type: Any) -> sa.Column[int]:
    return sa.Column(name, number_type, primary_key=True, autoincrement=False)


def _required(name: str, column_type: Any) -> sa.Column[Any]:
    return sa.Column(name, column_type, nullable=False)


def _document() -> sa.Column[str]:
    long_text = sa.Text().with_variant(mysql.MEDIUMTEXT(), 'mysql', 'mariadb')
    return _required('document', long_text)


def _create(name: str, *columns: sa.Column[Any]) -> None:
    op.create_table(f'ec2_tags_{name}', *columns, mysql_engine='InnoDB')


def upgrade() -> None:
    _create(
        'regions', _text_key('cell_uuid', 36), _text('region_id', 36, nullable=False)
    )
    _create(
        'ledger',
        _text_key('region_id', 36),
        _number_key('month', sa.BigInteger),
        _text_key('project_id', 64),
        _text_key('resource_type', 32),
        _text_key('resource_id', 36),
        _number_key('started_at', sa.BigInteger),
        _required('ended_at', sa.BigInteger),
        _required('vcpus', sa.Integer),
        _required('ram_mb', sa.Integer),
        _required('disk_gb', sa.BigInteger),
        _required('stored_bytes', sa.BigInteger),
        _text('variant', 255),
        _required('is_stopped', sa.Boolean),
        _text('name', 255),
        _required('is_estimated', sa.Boolean),
    )
    op.create_index('ec2_tags_ledger_by_resource', 'ec2_tags_ledger', ['resource_id'])
    _create(
        'coverage',
        _text_key('region_id', 36),
        _text_key('resource_type', 32),
        _number_key('started_at', sa.BigInteger),
        _required('ended_at', sa.BigInteger),
    )
    _create(
        'flavors',
        _text_key('region_id', 36),
        _number_key('row_id', sa.Integer),
        _number_key('created_at', sa.BigInteger),
        _document(),
    )
    _create('rates', _text_key('region_id', 36), _document())
    _create(
        'bills',
        _text_key('region_id', 36),
        _text_key('id', 36),
        _required('started_at', sa.BigInteger),
        _required('ended_at', sa.BigInteger),
        _required('closed_at', sa.BigInteger),
        _required('is_complete', sa.Boolean),
        _document(),
    )
    _create(
        'bill_accounts',
        _text_key('bill_id', 36),
        _text_key('project_id', 64),
        _text('name', 255),
        _required('total_cents', sa.BigInteger),
        _required('charge_count', sa.Integer),
    )
    _create(
        'bill_charges',
        _text_key('bill_id', 36),
        _text_key('project_id', 64),
        _number_key('number', sa.Integer),
        _document(),
    )
    _create(
        'budgets',
        _text_key('region_id', 36),
        _text_key('project_id', 64),
        _text_key('name', 64),
        _document(),
    )
    _create(
        'notices',
        _text_key('region_id', 36),
        _text_key('id', 36),
        sa.Column('published_at', sa.BigInteger),
        sa.Column('mailed_at', sa.BigInteger),
        _document(),
    )
