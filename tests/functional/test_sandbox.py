import contextlib
import socket
import sqlite3
from concurrent import futures

import pytest

from nova_tags.sandbox import cloud as sandbox_cloud
from nova_tags.sandbox import layout, processes
from tests.support.cloud import wait_for


@pytest.mark.parametrize('zone', layout.COMPUTE_ZONES.values())
def test_each_zone_has_its_own_volume_backend(cloud, project, zone):
    cinder = cloud.admin.sdk.block_storage
    services = cinder.get(f'/os-services?host=cinder@{zone}').json()['services']
    assert [(each['zone'], each['state']) for each in services] == [(zone, 'up')]

    volume = project.create_volume(availability_zone=zone)
    assert cinder.get_volume(volume).host.startswith(f'cinder@{zone}')


def test_cinder_serves_many_clients_at_once(project):
    project.sdk.session.timeout = 60
    cinder = project.sdk.block_storage

    def come_and_go(zone):
        volume = project.create_volume(availability_zone=zone)
        cinder.delete_volume(volume)
        wait_for(lambda: volume not in {each.id for each in cinder.volumes()})

    with futures.ThreadPoolExecutor(8) as pool:
        list(pool.map(come_and_go, [*layout.COMPUTE_ZONES.values()] * 8))
    assert not list(cinder.volumes())


def test_a_snapshot_of_a_server_becomes_an_image_that_boots(project):
    server = project.create_server()
    image = project.sdk.compute.create_server_image(server, 'copy').id
    wait_for(lambda: project.sdk.image.get_image(image).status == 'active')
    project.create_server(imageRef=image)


def test_no_heartbeat_of_cinder_can_move_a_backend_to_another_zone(sandbox):
    path = sandbox.data('cinder') / 'main.db'
    with contextlib.closing(sqlite3.connect(path)) as database:
        counts = database.execute('SELECT report_count FROM services').fetchall()
    assert counts == [(0,)] * 5


def test_a_port_that_is_taken_is_named_and_nothing_starts(cloud, tmp_path):
    with socket.create_server((layout.HOST, 0)) as taken:
        port = str(taken.getsockname()[1])
        result = cloud.admin.run(
            'nova-tags-sandbox', 'up', tmp_path, '--port', port, status=1
        )
    assert f'Port {port}, which keystone needs, is taken' in result.stderr
    assert not list(tmp_path.iterdir())


def test_down_spares_a_process_that_only_has_a_recorded_id(sandbox, tmp_path):
    stale = layout.Sandbox(tmp_path)
    stale.pid_file('nova').parent.mkdir()
    stale.pid_file('nova').write_text(sandbox.pid_file('nova').read_text())
    sandbox_cloud.down(stale)
    assert processes.find(sandbox, 'nova').is_running()


@pytest.mark.disruptive
def test_a_service_that_fails_has_its_log_named_and_leaves_no_process(sandbox):
    conf = sandbox.config_file('aodh')
    text = conf.read_text()
    conf.write_text('not a configuration file')
    try:
        with pytest.raises(
            layout.SandboxError, match=f'See {sandbox.log_file("aodh")}'
        ):
            sandbox_cloud.restart(sandbox, ['placement', 'aodh'], str)
        assert not processes.is_listening(sandbox.port('placement'))
    finally:
        conf.write_text(text)
        sandbox_cloud.restart(sandbox, ['placement', 'aodh'], str)
