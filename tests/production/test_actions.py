"""Actions go through the proxy, to Nova's own region."""

from nova_tags.sandbox import clients, layout
from tests.production import deployment
from tests.support import servers
from tests.support.cloud import ec2_error, ec2_id, wait_for


def test_a_server_is_terminated_only_where_that_is_allowed(
    sandbox, project, asked_elsewhere, tmp_path
):
    server = project.create_server()
    named = {'InstanceIds': [ec2_id(server)]}
    refusal = ec2_error(project.ec2.terminate_instances, **named)
    assert 'allowed_actions' in refusal[2]

    port, allowed = servers.free_port(), 'TerminateInstances'
    with deployment.uwsgi(
        sandbox, port, tmp_path / 'log', OS_EC2_TAGS__ALLOWED_ACTIONS=allowed
    ):
        ec2 = clients.ec2(f'http://{layout.HOST}:{port}/services/Cloud', project.keys)
        assert ec2_error(ec2.stop_instances, **named)[1] == 'UnauthorizedOperation'
        ec2.terminate_instances(**named)

    waiter = project.ec2.get_waiter('instance_terminated')
    waiter.wait(**named, WaiterConfig={'Delay': 1, 'MaxAttempts': 90})
    wait_for(lambda: not project.server(server))
    assert asked_elsewhere == []
