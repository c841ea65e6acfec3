"""Replays the commands in docs/billing.md."""

import csv
import re
from decimal import Decimal

import pytest

from nova_tags.model import times
from tests.support import REPOSITORY, clones, guides, mail_server

PAGE = (REPOSITORY / 'docs' / 'billing.md').read_text()


def cells(table):
    lines = re.findall(r'^\|(.*)\|$', table, re.M)
    return [[cell.strip() for cell in line.split('|')] for line in lines]


def rows_of(path):
    with path.open(encoding='utf-8-sig') as file:
        return list(csv.DictReader(file))


@pytest.fixture
def admin(sandbox, project):
    yield project.colleague('admin')
    with clones.nova_database(sandbox, 'api') as database:
        for table in ('rates', 'bills', 'budgets'):
            database.execute(f'DELETE FROM ec2_tags_{table}')


# Rates and bills are the whole cloud's.
@pytest.mark.disruptive
def test_from_a_required_tag_to_a_closed_bill(cloud, project, admin, tmp_path):
    cloud.run_jobs('meter')
    start = times.now()
    project.create_server(name='legacy')
    project.create_volume()
    before, after = PAGE.split('## 5.')
    # Prices at which a few seconds cost more than a cent.
    before = re.sub(
        r'(?<=_hours: )[\d.]+', lambda price: str(Decimal(price[0]) * 10**5), before
    )
    outputs = guides.replay(
        before, admin, tmp_path, IMAGE=cloud.image, FLAVOR=cloud.flavor
    )
    _, _, refused, _, found, *_, printed, _, budgets = outputs
    assert "requires the tag 'team'" in refused
    assert 'legacy' in found
    (shown,) = re.findall('```text\n(.*?)```', before, re.S)
    assert cells(printed)[0] == cells(shown)[0]
    assert {row[0] for row in cells(printed)} == {row[0] for row in cells(shown)}
    assert 'team=blue' in budgets

    period = f'--start {times.text(start)} --end {times.text(times.now())}'
    cloud.admin.sdk.identity.update_user(
        admin.sdk.current_user_id, email='a@example.org'
    )
    with mail_server.Mailbox().running() as mailbox:
        cloud.manage(
            'budgets',
            settings=f'[ec2_tags]\nsmtp_host = 127.0.0.1\nsmtp_port = {mailbox.port}',
        )
    assert 'The budget blue is forecast to be exceeded' in mailbox.subjects(
        'a@example.org'
    )

    cloud.run_jobs('meter')
    after = after.replace("--month 'last month'", period).replace(
        "'last month'", f'{start:%Y-%m}'
    )
    guides.replay(after, admin, tmp_path)
    (bill,) = admin.tags.for_all_projects().costs.bills()
    assert bill['gaps'] == []
    for name, column in [
        ('totals', 'cost'),
        ('resources', 'cost'),
        ('focus', 'BilledCost'),
    ]:
        rows = rows_of(tmp_path / f'{name}.csv')
        assert sum(Decimal(row[column]) for row in rows) == Decimal(bill['total']) > 0
    own = [
        row
        for row in rows_of(tmp_path / 'resources.csv')
        if row['project_id'] == project.project_id
    ]
    assert {(row['resource_type'], row['value']) for row in own} == {
        ('instance', 'red'),
        ('instance', 'blue'),
        ('volume', ''),
    }
