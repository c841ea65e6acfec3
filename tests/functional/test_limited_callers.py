"""Callers and service users with less than the sandbox gives them by default."""

import json
import uuid

import pytest
from keystoneauth1 import adapter, identity, session

from nova_tags import client
from nova_tags.sandbox import clients
from tests.support import faults
from tests.support.cloud import ec2_error, unique, wait_for

disruptive = pytest.mark.disruptive


def limited_credential(user):
    rule = {'service': 'compute', 'method': 'PATCH', 'path': '/v2.1/os-ec2-tags/**'}
    return user.sdk.identity.create_application_credential(
        user.sdk.current_user_id,
        unique(),
        access_rules=[rule],
        roles=[{'name': 'member'}],
    )


def test_a_key_made_under_access_rules_is_refused(sandbox, cloud, project):
    keys = {'access': uuid.uuid4().hex, 'secret': uuid.uuid4().hex}
    cloud.admin.sdk.identity.create_credential(
        type='ec2',
        user_id=project.sdk.current_user_id,
        project_id=project.project_id,
        blob=json.dumps({**keys, 'app_cred_id': limited_credential(project).id}),
    )
    status, _, message = ec2_error(clients.ec2(sandbox.ec2_url, keys).describe_tags)
    assert (status, 'access rules' in message) == (403, True)


@pytest.fixture(scope='module')
def strict_cloud(sandbox, cloud, tmp_path_factory):
    """Nova's user lacks the service role; Nova's and Cinder's policies deny lists."""
    user = cloud.service.colleague('admin').sdk.config.config['auth']['username']
    policy = tmp_path_factory.mktemp('strict') / 'policy.yaml'
    denied = [
        'os_compute_api:servers:index',
        'os_compute_api:servers:detail',
        'os_compute_api:os-availability-zone:list',
        'volume:get_all',
        'volume:get_all_snapshots',
    ]
    rules = dict.fromkeys(denied, 'role:admin')
    policy.write_text(
        json.dumps(rules | {'os_compute_api:servers:delete': 'role:manager'})
    )
    settings = f'[oslo_policy]\npolicy_file = {policy}\n'
    login = f'[keystone_authtoken]\nusername = {user}\nservice_type = compute\n'
    with faults.appended(sandbox, {'nova': settings + login, 'cinder': settings}):
        yield


@disruptive
def test_novas_user_needs_no_service_role(strict_cloud, project):
    made = [('volume', project.create_volume()), ('vpc', project.cloud.network)]
    project.tags.change(made, {'k': 'v'})
    assert len(project.ec2.describe_tags()['Tags']) == 2


@disruptive
def test_a_service_that_refuses_the_token_is_named(strict_cloud, sandbox, project):
    credential = limited_credential(project)
    login = identity.V3ApplicationCredential(
        sandbox.url('keystone') + '/v3',
        application_credential_id=credential.id,
        application_credential_secret=credential.secret,
    )
    url = sandbox.url('nova') + '/v2.1'
    tags = client.Client(adapter.Adapter(session.Session(login), endpoint_override=url))
    assert tags.update('instance', project.create_server(wait=False), {'k': ''})
    with pytest.raises(client.Refused, match='Cinder does not accept') as caught:
        tags.update('volume', project.create_volume(), {'k': ''})
    assert caught.value.status == 403


@disruptive
@pytest.mark.parametrize(
    'what', ['instances', 'availability_zones', 'volumes', 'snapshots']
)
def test_a_dry_run_knows_the_other_services_policies(
    strict_cloud, module_project, what
):
    describe = getattr(module_project.ec2, f'describe_{what}')
    assert ec2_error(describe, DryRun=True)[1] == 'UnauthorizedOperation'
    assert ec2_error(describe)[1] == 'UnauthorizedOperation'


@disruptive
def test_several_servers_are_tagged_though_the_caller_may_not_list(
    strict_cloud, project
):
    assert project.post_server(ec2_tags={'k': ''}, min_count=3).status_code == 202
    assert len(list(project.tags.list())) == 3


@disruptive
def test_servers_that_can_be_neither_tagged_nor_deleted_are_named(
    strict_cloud, sandbox, cloud, project
):
    with faults.key_failing(sandbox, key := unique(), once_server_exists=True):
        response = project.post_server(ec2_tags={key: ''}, min_count=2)
    (fault,) = response.json().values()
    left = cloud.admin.sdk.compute.servers(
        all_projects=True, project_id=project.project_id
    )
    assert (response.status_code, fault['reason']) == (500, 'PartlyDone')
    assert [each.id in fault['message'] for each in left] == [True, True]
    wait_for(lambda: len(list(project.tags.list())) == 2)
