import uuid

import pytest
from keystoneauth1 import adapter

from nova_tags import client
from nova_tags.model import protocol
from tests.support.cloud import ec2_id
from tests.support.native import fault, path


def test_a_server_can_be_tagged_as_its_create_call_returns(project, stranger):
    server = project.create_server(wait=False)
    assert (
        fault(stranger.compute.patch(path(server), json={'tags': {'a': 'b'}}))[0] == 404
    )
    assert project.tags.update('instance', ec2_id(server), {'early': 'yes'}) == {
        'early': 'yes'
    }
    assert len(project.compute.get('/servers?tag:early=yes').json()['servers']) == 1
    assert len(project.ec2.describe_instances()['Reservations']) == 1


@pytest.mark.parametrize('version', ['v2', 'v2.1'])
@pytest.mark.parametrize('with_project', [False, True])
@pytest.mark.parametrize('microversion', ['2.1', 'latest'])
def test_every_form_of_the_endpoint_serves_tags(
    sandbox, owner, server, version, with_project, microversion
):
    base = f'{sandbox.url("nova")}/{version}' + f'/{owner.project_id}' * with_project
    api = adapter.Adapter(
        owner.sdk.session,
        'compute',
        endpoint_override=base,
        default_microversion=microversion,
    )
    client.Client(api).update('instance', server, {'k': 'v'})
    assert [
        each['id'] for each in api.get('/servers/detail?tag:k=v').json()['servers']
    ] == [server]


def test_a_full_set_of_long_tags_fits_through_the_client(owner, server):
    tags = {chr(0x1F600 + n) * 128: '😀' * 256 for n in range(50)}
    assert owner.tags.update('instance', server, tags) == tags
    response = owner.compute.patch(path(server), json={'tags': {'one': 'more'}})
    assert fault(response) == (400, 'badRequest')


def test_reserved_keys_need_a_service_token(cloud, owner, stranger, server):
    reserved = {'aws:stack': 'real'}
    for api in (
        owner.tags,
        cloud.admin.tags,
        cloud.service.tags,
        owner.with_service_token(stranger),
    ):
        with pytest.raises(client.Refused):
            api.update('instance', server, reserved)
    forged = {'X-Service-Roles': 'service', 'X-Service-Identity-Status': 'Confirmed'}
    response = owner.compute.patch(
        path(server), json={'tags': reserved}, headers=forged
    )
    assert fault(response) == (403, 'forbidden')

    owner.with_service_token().update('instance', server, {**reserved, 'mine': ''})
    assert (
        fault(owner.compute.patch(path(server), json={'tags': {'aws:stack': None}}))[0]
        == 403
    )
    owner.tags.clear('instance', server)
    assert owner.tags.get('instance', server) == reserved


def test_another_project_cannot_tell_that_a_server_exists(owner, stranger, server):
    owner.tags.update('instance', server, {'secret': 'plan'})
    unknown = str(uuid.uuid4())
    for method in ('GET', 'PATCH', 'DELETE'):
        answers = [
            stranger.compute.request(
                path(each), method, json={'tags': {}}
            ).text.replace(each, '')
            for each in (server, unknown)
        ]
        assert answers[0] == answers[1]
        assert 'itemNotFound' in answers[0]
    assert not list(stranger.tags.list(resource_id=server))
    assert owner.tags.get('instance', server) == {'secret': 'plan'}


def test_a_deleted_servers_tags_are_gone(project):
    server = project.create_server({'k': 'v'})
    project.delete_server(server)
    assert not list(project.tags.list())
    assert fault(project.compute.get(path(server)))[0] == 404
    assert project.compute.get('/servers?tag:k=v&changes-since=2020-01-01').json() == {
        'servers': []
    }


def test_a_request_without_a_token_is_refused(owner):
    assert (
        owner.compute.get(
            owner.compute.get_endpoint() + '/os-ec2-tags', authenticated=False
        ).status_code
        == 401
    )


def test_novas_own_tags_and_requests_pass_untouched(project):
    server = project.create_server({'env': 'prod'})
    project.compute.put(f'/servers/{server}/tags/plain', microversion='2.26')
    for url, expected in [
        ('/servers?tags=plain', 1),
        ('/servers?tags=env', 0),
        ('/servers?name=tag:x', 0),
    ]:
        response = project.compute.get(url, microversion='2.26')
        assert len(response.json()['servers']) == expected
        assert protocol.MARK_HEADER not in response.headers
    assert project.tags.get('instance', server) == {'env': 'prod'}


@pytest.mark.parametrize(
    ('url', 'status'),
    [
        ('/servers?tag:a=%FF', 400),
        ('/servers?tag:a=b&limit=x', 400),
        ('/servers?tag:a=b&marker=junk', 400),
        ('/servers?tag:a=b&all_tenants=1', 403),
        ('/os-ec2-tags/instance/%FF%00', 404),
    ],
)
def test_a_bad_url_gets_novas_kind_of_error(owner, url, status):
    assert fault(owner.compute.get(url))[0] == status
