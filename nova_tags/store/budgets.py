"""Projects' budgets."""

import json
from decimal import Decimal

import sqlalchemy as sa

from nova_tags.model import budgets, errors
from nova_tags.model.budgets import Budget
from nova_tags.store import database, regions, schema, sql

_ROW = schema.budgets.c


class BudgetStore:
    def __init__(self, db: database.Database, region: regions.Region) -> None:
        self._db = db
        self._region = region

    def read(self, project_id: str | None) -> list[Budget]:
        """None is every project."""
        query = sa.select(schema.budgets).where(_ROW.region_id == self._region.id)
        if project_id is not None:
            query = query.where(_ROW.project_id == project_id)
        with self._db.transaction() as connection:
            rows = connection.execute(query.order_by(_ROW.project_id, _ROW.name)).all()
        found = []
        for row in rows:
            fields = json.loads(row.document)
            fields['amount'] = Decimal(fields['amount'])
            found.append(Budget(row.project_id, row.name, **fields))
        return found

    def write(self, budget: Budget) -> None:
        region_id, fields = self._region.id, budget._asdict()
        row = {name: fields.pop(name) for name in ('project_id', 'name')}
        row |= {'region_id': region_id, 'document': json.dumps(fields, default=str)}
        count = sa.select(sa.func.count()).where(
            _ROW.region_id == region_id, _ROW.project_id == budget.project_id
        )

        def work(connection: sa.Connection) -> None:
            regions.lock(connection, region_id)
            upsert = sql.upsert(connection.dialect.name, schema.budgets, 'document')
            connection.execute(upsert, row)
            if connection.execute(count).scalar_one() > budgets.MAX_PER_PROJECT:
                raise errors.InvalidInput(
                    f'A project can have at most {budgets.MAX_PER_PROJECT} budgets.'
                )

        self._db.write(work)

    def delete(self, project_id: str, name: str) -> bool:
        delete = schema.budgets.delete().where(
            _ROW.region_id == self._region.id,
            _ROW.project_id == project_id,
            _ROW.name == name,
        )
        return self._db.write(
            lambda connection: connection.execute(delete).rowcount > 0
        )
