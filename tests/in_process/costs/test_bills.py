"""Rates, closed bills and their files."""

import csv
import io
import json
from decimal import Decimal

import pytest

from nova_tags import client
from nova_tags.model import errors
from nova_tags.model.meters import GIB, Size
from nova_tags.model.server_periods import Event, Resize
from nova_tags.store.bills import BillStore
from tests.in_process.commands.support import table, tag
from tests.support import sample_bill
from tests.support.clock import HOUR
from tests.support.sample_bill import FORMULA

SMALL = Size(1, 1024, 10, variant='small')


def costs(report):
    return {row.value: str(row.cost) for row in report.rows}


def download(export, *arguments):
    file = io.BytesIO()
    export(file, *arguments)
    return file.getvalue()


def rows_of(content):
    return list(csv.DictReader(io.StringIO(content.decode('utf-8-sig'), newline='')))


def total_of(rows, column='cost'):
    return sum(Decimal(row[column]) for row in rows)


@pytest.fixture
def bill(cloud, clock, project, stranger):
    return sample_bill.close(cloud, clock, project, stranger)


def test_prices_by_flavor_by_volume_type_and_for_stopped_servers(cloud, clock, project):
    start = clock.now
    for team, type_name, size in [
        ('plain', 'instance', SMALL),
        ('gpu', 'instance', SMALL._replace(variant='gpu')),
        ('hdd', 'volume', Size(stored_bytes=10 * GIB, variant='hdd')),
        ('ssd', 'volume', Size(stored_bytes=10 * GIB, variant='ssd')),
    ]:
        project.create_metered(type_name, size, {'team': team})
    stopped = project.create_metered('instance', SMALL, {'team': 'stopped'})
    events = [Event(start + 2 * HOUR, 'compute_shelve_instance')]
    cloud.server_records.change(stopped, events=events, vm_state='shelved')
    clock.advance(hours=10)
    cloud.run_jobs('meter')
    assert project.tags.usage('team').total is None
    rates = {'vcpu_hours': 0.1, 'disk_gb_hours': '0.01', 'volume_gb_hours': 0.001}
    rates |= {
        'flavors': {'gpu': 1.2},
        'volume_types': {'ssd': 0.003},
        'stopped_factor': 0.25,
    }
    assert (
        cloud.admin.tags.costs.set_rates(rates) == rates == project.tags.costs.rates()
    )
    assert costs(project.tags.usage('team')) == {
        'plain': '2.00',
        'gpu': '12.00',
        'hdd': '0.10',
        'ssd': '0.30',
        'stopped': '0.80',
    }
    assert project.tags.usage('team', rates={'instance_hours': 1}).total == 30


@pytest.mark.parametrize(
    'rates',
    [
        {},
        {'cpu': 1},
        {'vcpu_hours': -1},
        {'vcpu_hours': True},
        {'vcpu_hours': '1,5'},
        {'vcpu_hours': 1e300},
        {'flavors': [1]},
        {'flavors': {'a': None}},
        {'vcpu_hours': 1, 'stopped_factor': 25},
        {'vcpu_hours': 1, 'currency': '$'},
    ],
    ids=str,
)
def test_bad_rates_change_nothing(cloud, rates):
    admin = cloud.admin.tags.costs
    stored = admin.set_rates({'vcpu_hours': 1, 'currency': 'eur'})
    with pytest.raises(client.Refused) as refusal:
        admin.set_rates(rates)
    assert refusal.value.status == 400
    assert admin.rates() == stored == {'vcpu_hours': 1, 'currency': 'EUR'}


def test_rounded_lines_add_up(cloud, clock, project, tmp_path):
    for team in 'abc':
        project.create_metered('instance', SMALL, {'team': team})
    clock.advance(hours=1)
    (rates := tmp_path / 'rates.yaml').write_text('instance_hours: 1.004')
    printed = tag(project, 'usage', '--key', 'team', '--rates', rates).stdout
    assert (printed.count(' 1.01 '), printed.count(' 1.00 ')) == (1, 2)
    assert 'Total: 3.01' in printed


def test_a_closed_bill_never_changes(cloud, clock, project, bill):
    everyone = cloud.admin.tags.for_all_projects().costs

    def figures():
        return [
            *(everyone.bill(bill['id'], key) for key in ('team', 'env', None)),
            download(everyone.export_bill, bill['id'], 'team', 'resource'),
            download(everyone.export_focus, bill['id']),
            everyone.bills(),
        ]

    before = figures()
    for resource in list(project.tags.resources()):
        project.tags.update(resource.resource_type, resource.resource_id, {'team': 'x'})
        project.delete(resource.resource_type, resource.resource_id)
    cloud.server_records.servers.clear()
    cloud.projects[project.project_id]['name'] = 'renamed'
    cloud.admin.tags.costs.set_rates({'vcpu_hours': 9, 'currency': 'USD'})
    clock.advance(days=1)
    cloud.run_jobs('meter', 'purge')
    assert sum(cloud.tag_service.history.trim(clock.now, 100, dry_run=False))
    assert figures() == before


def test_every_view_has_the_same_total(cloud, project, stranger, bill):
    everyone, total = cloud.admin.tags.for_all_projects().costs, Decimal(bill['total'])
    for key in ('team', 'env', None):
        shown = everyone.bill(bill['id'], key)
        assert sum(row.cost for row in shown.rows) == shown.total == total > 0
        assert sum(row.cost for row in shown.totals) == total
        for by in ('value', 'project', 'resource'):
            assert (
                total_of(rows_of(download(everyone.export_bill, bill['id'], key, by)))
                == total
            )
    assert (
        total_of(rows_of(download(everyone.export_focus, bill['id'])), 'BilledCost')
        == total
    )
    own = [Decimal(user.tags.costs.bills()[0]['total']) for user in (project, stranger)]
    assert sum(own) == total
    assert project.tags.costs.bill(bill['id'], 'team').total == own[0]


def test_a_member_reads_only_its_own_lines_and_changes_nothing(
    clock, project, stranger, bill
):
    own = stranger.tags.costs
    assert list(costs(own.bill(bill['id'], 'team'))) == [FORMULA]
    for content in (
        download(own.export_focus, bill['id']),
        download(own.export_bill, bill['id']),
    ):
        assert stranger.project_id.encode() in content
        assert project.project_id.encode() not in content
    manager = stranger.colleague('manager').tags
    for call in [
        lambda: manager.for_all_projects().costs.bill(bill['id']),
        lambda: download(manager.for_all_projects().costs.export_focus, bill['id']),
        lambda: manager.costs.set_rates({'vcpu_hours': 0}),
        lambda: manager.costs.close_bill(
            clock.now - 999 * HOUR, clock.now - 998 * HOUR
        ),
    ]:
        with pytest.raises(client.Refused, match="Policy doesn't allow"):
            call()
    with pytest.raises(client.NotFound):
        own.bill('absent')


def test_the_files_name_the_period_and_keep_text_as_text(project, bill):
    own = project.tags.costs
    row = rows_of(download(own.export_bill, bill['id'], 'team', 'resource'))[0]
    assert (row['value'], row['resource_name']) == (f"'{FORMULA}",) * 2
    assert (row['start'], row['end'], row['currency']) == (
        bill['start'],
        bill['end'],
        'EUR',
    )
    assert (row['project_name'], row['key']) == (project.project_name, 'team')
    focus = rows_of(download(own.export_focus, bill['id']))
    named = next(row for row in focus if row['ResourceName'].startswith("'=HYPER"))
    assert json.loads(named['Tags']) == {'team': FORMULA, 'env': 'a'}


def test_what_cannot_be_closed(cloud, clock, project, monkeypatch):
    admin, start = cloud.admin.tags.costs, clock.now
    project.create_metered('instance', SMALL)
    end = clock.advance(hours=2)

    def refusal(*period):
        with pytest.raises(client.ClientError) as refused:
            admin.close_bill(*period)
        return str(refused.value)

    assert 'has no rates' in refusal(start, end)
    admin.set_rates({'instance_hours': 1})
    assert 'not after the start' in refusal(end, start)
    assert 'cannot be closed yet' in refusal(start, end + HOUR)
    assert "wait for the job 'meter'" in refusal(start, end)
    cloud.run_jobs('meter')
    assert 'does not cover the time from 2027-02-28 23:00' in refusal(start - HOUR, end)
    assert admin.close_bill(start, end, dry_run=True)['total'] == '2.00'

    def fail(*_):
        raise errors.Unavailable('The tag database')

    with monkeypatch.context() as patch:
        patch.setattr(BillStore, '_mark_complete', fail)
        assert 'not available' in refusal(start, end)
    assert admin.bills() == []

    accepted = admin.close_bill(start - HOUR, start + HOUR, accept_gaps=True)
    assert project.tags.costs.bill(accepted['id']).warnings == accepted['gaps'] != []
    assert f'overlaps the closed bill {accepted["id"]}' in refusal(start, end)
    assert admin.close_bill(start + HOUR, end)['gaps'] == []


def test_an_estimated_size_is_a_gap(cloud, clock, project):
    admin, start = cloud.admin.tags.costs, clock.now
    admin.set_rates({'instance_hours': 1})
    server, now = project.create_metered('instance', SMALL), clock.advance(hours=1)
    cloud.server_records.change(server, resizes=[Resize(now, now, 'confirmed', 99, 1)])
    cloud.run_jobs('meter')
    with pytest.raises(client.Refused, match='lost with its flavor'):
        admin.close_bill(start, now)
    admin.close_bill(start, now, accept_gaps=True)
    (gap,) = admin.bills()[0]['gaps']
    assert server not in gap


def test_the_commands(cloud, clock, project, tmp_path):
    admin, start = cloud.admin, clock.now
    server = project.create_metered('instance', SMALL)
    clock.advance(days=3)
    project.tags.update('instance', server, {'team': 'late'})
    clock.advance(days=30)
    cloud.run_jobs('meter')
    assert 'no rates yet' in tag(project, 'rates', 'show', status=1).stderr
    (file := tmp_path / 'rates.yaml').write_text(
        'currency: EUR\nflavors: {small: 0.10}'
    )
    tag(admin, 'rates', 'set', file)
    assert 'small: 0.10' in tag(project, 'rates', 'show').stdout
    month = f'{start:%Y-%m}'
    closed = table(admin, 'bill', 'close', '--month', month, '--restate')
    assert (closed['total'], closed['restate']) == ('74.40', True)
    assert [row['Total'] for row in table(project, 'bill', 'list')] == [74.4]
    (line,) = table(admin, 'bill', 'show', month, '--key', 'team', '--all-projects')
    assert (line['Value'], line['Cost'], line['Project']) == (
        'late',
        74.4,
        project.project_name,
    )
    file = tmp_path / 'bill.csv'
    tag(project, 'bill', 'export', closed['id'], file, '--key', 'team')
    assert (
        '0 closed bills match'
        in tag(project, 'bill', 'export', '2020-01', file, status=1).stderr
    )
    assert [row['cost'] for row in rows_of(file.read_bytes())] == ['74.40']
    tag(project, 'usage', 'export', file, '--key', 'team', '--month', month)
    assert [row['cost'] for row in rows_of(file.read_bytes())] == ['67.20', '7.20']
