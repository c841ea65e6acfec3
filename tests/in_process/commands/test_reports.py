import datetime

import pytest

from nova_tags.model import meters, resource_types, times
from tests.in_process.commands.support import PORT, ports, table, tag
from tests.support.cloud import unique


def test_missing_and_summary(project):
    made = ports(project, {'env': 'a', 'owner': ''}, {'env': 'a', 'Env': 'b'})
    project.create('vpc')
    project.create('security-group')
    required = ['missing', '--key', 'env', '--key', 'owner']
    rows = table(project, *required, status=1)
    assert {(row['Resource Type'], row['Missing']) for row in rows} == {
        (PORT, 'owner'),
        ('vpc', 'env, owner'),
        ('security-group', 'env, owner'),
    }
    assert [tuple(row.values()) for row in table(project, 'summary')] == [
        ('Env', 'b', 1),
        ('env', 'a', 2),
        ('owner', '', 1),
    ]
    project.tags.update(PORT, made[1], {'owner': 'x'})
    assert table(project, *required, '--type', 'port') == []
    assert (
        'Unknown resource type'
        in tag(project, *required, '--type', 'prot', status=1).stderr
    )


def test_a_summary_of_keys_has_a_row_for_each_project(cloud, project, stranger):
    key = unique()
    ports(project, {key: 'a'}, {key: 'a'}, {key: 'b'})
    ports(stranger, {key: 'a'})
    assert table(project, 'summary', '--keys-only') == [
        {'Key': key, 'Values': 2, 'Count': 3}
    ]
    found = table(cloud.admin, 'summary', '--keys-only', '--all-projects', '--key', key)
    assert {row['Project ID']: row['Count'] for row in found} == {
        project.project_id: 3,
        stranger.project_id: 1,
    }
    assert cloud.admin.tags.summary(key=key, all_projects=True) == {
        key: {'a': 3, 'b': 1}
    }


def test_an_admin_reads_the_history_of_every_project(cloud, project):
    (port,) = ports(project, {'k': 'v'})
    (row,) = table(cloud.admin, 'history', port, '--type', 'port', '--all-projects')
    assert (row['After'], row['Project ID']) == ('v', project.project_id)
    assert 'See --all-projects' in tag(cloud.admin, 'history', '--key', unique()).stderr


@pytest.mark.parametrize('limit', ['0', '-1', 'many', '9' * 30])
def test_a_bad_limit_is_a_usage_error(project, limit):
    assert (
        'The count must be'
        in tag(project, 'history', f'--limit={limit}', status=2).stderr
    )


def test_every_declared_alias_names_its_type(project):
    for declared in resource_types.TYPES.values():
        made = project.create(declared.name, {'k': 'v'})
        for alias in declared.aliases:
            (row,) = table(project, 'list', '--type', alias)
            assert row['Resource ID'] == made
    assert (
        "'prot' is not a resource type" in tag(project, 'list', '--type', 'prot').stderr
    )


def test_a_new_meter_gets_a_column_and_a_price(cloud, project, monkeypatch, tmp_path):
    meter = meters.Meter(
        'test_hours', 'Test Hours', 'volume', lambda size: size.disk_gb
    )
    monkeypatch.setitem(meters.METERS, meter.name, meter)
    end = times.now()
    start = end - datetime.timedelta(hours=2)
    project.create_metered(
        'volume', meters.Size(disk_gb=5), {'team': '=blue'}, start=start
    )
    cloud.run_jobs('meter')
    rates = tmp_path / 'rates.yaml'
    rates.write_text('test_hours: 0.5')

    usage = ['usage', '--key', 'team', '--restate', '--rates', rates]
    usage += ['--start', start.isoformat(), '--end', end.isoformat()]
    (row,) = table(project, *usage)
    assert (row['Test Hours'], row['Cost'], row['Share']) == (10, 5, 1)
    assert '"\'=blue",' in tag(project, *usage, '-f', 'csv').stdout
    assert 'Total: 5.00' in tag(project, *usage).stdout
