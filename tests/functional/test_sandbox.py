import socket

import pytest

from nova_tags.sandbox import cloud as sandbox_cloud
from nova_tags.sandbox import layout, processes


def test_the_demo(sandbox, cloud):
    output = cloud.admin.run('nova-tags-sandbox', 'demo', sandbox.root).stdout
    assert output.count(' aws:cloudformation:stack-name = shop') == 4
    assert (
        output.count('aws:autoscaling:groupName = shop-Web-')
        == output.count('  shop-Web-')
        == 2
    )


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
