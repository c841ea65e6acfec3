"""Usage and the ledger, against the real services."""

import datetime
import pathlib
import subprocess
import sys
import time

import pytest

from nova_tags.model import times
from tests.support import clones
from tests.support.cloud import unique, wait_for

SECOND = datetime.timedelta(seconds=1)
RATES = {'instance_hours': 3600, 'stopped_factor': 0.25}


def a_second():
    """Return a time of one second in which nothing changes."""
    start = times.now()
    time.sleep(1)
    return start, start + SECOND


def per_second(user, periods, meter='vcpu_hours'):
    reports = [user.tags.usage('team', *period) for period in periods]
    assert not any('resized' in ' '.join(report.warnings) for report in reports)
    return [
        round(3600 * sum(row.amounts[meter] for row in report.rows), 3)
        for report in reports
    ]


@pytest.fixture
def huge(cloud, project):
    compute = cloud.admin.sdk.compute
    usual = compute.get_flavor(cloud.flavor)
    flavor = compute.create_flavor(
        name=unique(), vcpus=4, ram=64, disk=usual.disk, is_public=False
    )
    compute.flavor_add_tenant_access(flavor, project.project_id)
    yield flavor
    compute.delete_flavor(flavor)


def resize(user, server, flavor_id):
    user.sdk.compute.resize_server(server, flavor_id)
    user.wait_for_server(server, 'VERIFY_RESIZE')


def test_a_reverted_resize_and_a_rebuild_lose_no_hours(cloud, project, huge):
    nova, server = project.sdk.compute, project.create_server()
    periods = [a_second()]
    resize(project, server, huge.id)
    periods.append(a_second())
    assert per_second(project, periods) == [1, 4]
    nova.revert_server_resize(server)
    project.wait_for_server(server)
    nova.rebuild_server(server, cloud.image)
    project.wait_for_server(server)
    periods.append(a_second())
    assert per_second(project, periods) == [1, 4, 1]


def test_a_failed_confirmation_and_a_deleted_flavor_reprice_nothing(
    cloud, sandbox, project, huge
):
    server = project.create_server(flavorRef=huge.id)
    periods = [a_second()]
    resize(project, server, cloud.flavor)
    project.sdk.compute.confirm_server_resize(server)
    project.wait_for_server(server)
    periods.append(a_second())
    cloud.admin.sdk.compute.delete_flavor(huge)
    with clones.nova_database(sandbox, 'main') as database:
        database.execute(
            "UPDATE migrations SET status = 'error' WHERE instance_uuid = ?", [server]
        )
    assert per_second(project, periods) == [4, 1]


def test_a_soft_delete_ends_nothing(sandbox, project):
    server = project.create_server()
    with clones.nova_database(sandbox, 'main') as database:
        database.execute(
            'UPDATE instances SET deleted_at = launched_at WHERE uuid = ?', [server]
        )
    periods = [a_second()]
    assert per_second(project, periods) == [1]
    project.delete_server(server)
    assert per_second(project, [*periods, a_second()]) == [1, 0]


def test_a_stopped_or_shelved_server_pays_its_share(sandbox, project):
    def has_finished():
        """Nova notes the end of an action some time after the new state."""
        query = (
            'SELECT 1 FROM instance_actions_events JOIN instance_actions AS action '
            'ON action.id = action_id WHERE instance_uuid = ? '
            'AND instance_actions_events.finish_time IS NULL'
        )
        with clones.nova_database(sandbox, 'main') as database:
            return not database.execute(query, [server]).fetchall()

    nova, server, periods = project.sdk.compute, project.create_server(), []
    for act, status in [
        (nova.stop_server, 'SHUTOFF'),
        (nova.start_server, 'ACTIVE'),
        (nova.shelve_server, 'SHELVED_OFFLOADED'),
        (nova.unshelve_server, 'ACTIVE'),
    ]:
        act(server)
        project.wait_for_server(server, status)
        wait_for(has_finished)
        periods.append(a_second())
    totals = [
        project.tags.usage('team', *period, rates=RATES).total for period in periods
    ]
    assert totals == [0.25, 1, 0.25, 1]


@pytest.mark.disruptive
def test_archived_servers_count_with_and_without_the_ledger(
    cloud, sandbox, project, huge
):
    def nova_manage(*arguments):
        program = pathlib.Path(sys.executable).with_name('nova-manage')
        command = [
            program,
            '--config-file',
            sandbox.config_file('nova'),
            'db',
            *arguments,
        ]
        # 1 says that it has moved rows.
        assert subprocess.run(command, capture_output=True).returncode in (0, 1)

    server = project.create_server(ec2_tags={'team': 'blue'})
    periods = [a_second()]
    resize(project, server, huge.id)
    periods.append(a_second())
    project.delete_server(server)
    periods.append(a_second())
    nova_manage('archive_deleted_rows', '--until-complete', '--all-cells')
    with clones.nova_database(sandbox, 'main') as database:
        assert not database.execute(
            'SELECT 1 FROM instances WHERE uuid = ?', [server]
        ).fetchall()
    assert per_second(project, periods) == [1, 4, 0]
    cloud.run_jobs('meter')
    nova_manage('purge', '--all', '--all-cells')
    assert per_second(project, periods) == [1, 4, 0]
    assert [row.value for row in project.tags.usage('team', *periods[0]).rows] == [
        'blue'
    ]


def test_the_job_meters_every_other_type(cloud, project):
    made = project.create_one_of_each()
    project.create_backup(made['volume'])
    image = project.sdk.image.create_image(
        unique(), data=b'x' * 2**20, disk_format='raw', container_format='bare'
    )
    cloud.run_jobs('meter')
    first = a_second()
    volumes = project.sdk.block_storage
    gigabytes = sum(volume.size for volume in volumes.volumes())
    project.sdk.network.delete_ip(made['elastic-ip'])
    volumes.delete_snapshot(made['snapshot'])
    wait_for(lambda: not list(volumes.snapshots()))
    project.sdk.image.delete_image(image)
    cloud.run_jobs('meter')
    periods = [first, a_second()]
    assert per_second(project, periods, 'volume_gb_hours') == [gigabytes, gigabytes]
    assert per_second(project, periods, 'snapshot_gb_hours') == [1, 0]
    assert per_second(project, periods, 'backup_gb_hours') == [1, 1]
    assert per_second(project, periods, 'image_gb_hours') == [0.001, 0]
    assert per_second(project, periods, 'floating_ip_hours') == [1, 0]
