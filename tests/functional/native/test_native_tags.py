import uuid

import pytest
from keystoneauth1 import adapter

from nova_tags import client
from tests.support.cloud import ec2_id


def path(server):
    return f'/os-ec2-tags/instance/{server}'


def batch(servers, **edit):
    return {'resources': [{'type': 'instance', 'id': each} for each in servers], **edit}


def fault(response):
    ((name, details),) = response.json().items()
    assert details['code'] == response.status_code
    assert details['message']
    return response.status_code, name


def test_patch_get_and_delete(owner, server):
    owner.compute.patch(path(server), json={'tags': {'env': 'dev', 'old': ''}})
    response = owner.compute.patch(
        path(server), json={'tags': {'env': 'prod', 'old': None}}
    )
    expected = {
        'resource_id': server,
        'ec2_id': ec2_id(server),
        'tags': {'env': 'prod'},
    }
    assert (response.status_code, response.json()) == (200, expected)
    assert owner.compute.get(path(ec2_id(server))).json() == expected
    assert owner.compute.delete(path(server)).status_code == 204
    assert owner.tags.get('instance', server) == {}


def test_a_batch_changes_all_or_nothing(owner, servers):
    response = owner.compute.post(
        '/os-ec2-tags', json=batch(servers, set={'a': '1', 'b': '2'})
    )
    assert response.status_code == 204
    with_unknown = batch([*servers, str(uuid.uuid4())], set={'c': '3'}, remove=['a'])
    assert fault(owner.compute.post('/os-ec2-tags', json=with_unknown)) == (
        404,
        'itemNotFound',
    )
    owner.compute.post('/os-ec2-tags', json=batch(servers, remove=['b']))
    assert [owner.tags.get('instance', each) for each in servers] == [{'a': '1'}] * 2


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


def test_the_list_filters_and_pages(owner, servers):
    owner.tags.update(
        'instance', servers[0], {'env': 'prod', 'Env': 'x', 'role': 'web'}
    )
    owner.tags.update('instance', servers[1], {'env': 'prods'})

    def values(**filters):
        return sorted(tag.value for tag in owner.tags.list(**filters))

    assert values(key='env') == ['prod', 'prods']
    assert values(key=['Env', 'r*']) == ['web', 'x']
    assert values(value='prod?', resource_id=ec2_id(servers[1])) == ['prods']
    assert values(resource_type='volume') == []
    assert owner.compute.get('/os-ec2-tags?key=role').json() == {
        'tags': [
            {
                'resource_type': 'instance',
                'resource_id': servers[0],
                'ec2_id': ec2_id(servers[0]),
                'project_id': owner.project_id,
                'key': 'role',
                'value': 'web',
            }
        ],
        'tags_links': [],
    }
    pages, links = [], [{'href': '/os-ec2-tags?key=env&key=role&limit=2'}]
    while links:
        body = owner.compute.get(links[0]['href']).json()
        pages.append([tag['value'] for tag in body['tags']])
        links = body['tags_links']
    assert list(map(len, pages)) == [2, 1]
    assert sorted(pages[0] + pages[1]) == ['prod', 'prods', 'web']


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


@pytest.mark.parametrize(
    ('method', 'url', 'body', 'status'),
    [
        ('PATCH', 'SERVER', b'', 400),
        ('PATCH', 'SERVER', b'\xff{', 400),
        ('PATCH', 'SERVER', b'[' * 50_000, 400),
        ('PATCH', 'SERVER', b'{"tags": []}', 400),
        ('PATCH', 'SERVER', b'{"tags": {"a": "", "b": 1}}', 400),
        ('PATCH', 'SERVER', b'{"tags": {"a": "", "": ""}}', 400),
        ('PATCH', 'SERVER', b'{"tags": {"a": "\\ud800"}}', 400),
        ('PATCH', 'SERVER', b'{"tags": {"a": "\\u0000"}}', 400),
        ('PATCH', 'SERVER', b'{"tags": {"a": ""}, "more": 1}', 400),
        ('PATCH', 'SERVER', b'{"tags": {"a": "", "aws:b": ""}}', 403),
        ('PUT', 'SERVER', b'{}', 405),
        ('POST', '/os-ec2-tags', b'{"resources": [], "set": {}}', 400),
        (
            'POST',
            '/os-ec2-tags',
            b'{"resources": [{"type": "x", "id": "y"}], "set": {}}',
            400,
        ),
        (
            'POST',
            '/os-ec2-tags',
            b'{"resources": [{"type": "vpc", "id": "y"}], "set": {}}',
            400,
        ),
        ('GET', '/os-ec2-tags/instance/junk', b'', 404),
        ('GET', '/os-ec2-tags/instance/%FF%00', b'', 404),
        ('GET', '/os-ec2-tags/instance', b'', 404),
        ('GET', '/os-ec2-tags/router/i-00000001', b'', 400),
        ('GET', '/os-ec2-tags?limit=-1', b'', 400),
        ('GET', '/os-ec2-tags?marker=junk', b'', 400),
        ('GET', '/os-ec2-tags?keys=typo', b'', 400),
        ('GET', '/os-ec2-tags?key=%FF', b'', 400),
        ('GET', '/os-ec2-tags?all_tenants=perhaps', b'', 400),
        ('GET', '/os-ec2-tags?all_tenants=1', b'', 403),
        ('GET', '/os-ec2-tags?' + 'key=a&' * 201, b'', 400),
        ('GET', '/0123abcd/os-ec2-tags', b'', 400),
        ('GET', '/servers?tag:a=%FF', b'', 400),
        ('GET', '/servers?tag:a=b&limit=x', b'', 400),
        ('GET', '/servers?tag:a=b&marker=junk', b'', 400),
        ('GET', '/servers?tag:a=b&all_tenants=1', b'', 403),
    ],
    ids=lambda value: str(value)[:40],
)
def test_bad_input_gets_novas_kind_of_error_and_changes_nothing(
    owner, server, method, url, body, status
):
    response = owner.compute.request(
        url.replace('SERVER', path(server)), method, data=body
    )
    assert fault(response)[0] == status
    assert owner.tags.get('instance', server) == {}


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


def test_a_reader_only_reads(owner, server):
    owner.tags.update('instance', server, {'k': 'v'})
    reader = owner.colleague('reader')
    assert fault(reader.compute.delete(path(server))) == (403, 'forbidden')
    assert reader.tags.get('instance', server) == {'k': 'v'}


def test_an_admin_works_with_the_owners_tags(cloud, owner, server):
    cloud.admin.tags.update('instance', ec2_id(server), {'audit': server})
    assert owner.tags.get('instance', server) == {'audit': server}
    assert not list(cloud.admin.tags.list(value=server))
    (tag,) = cloud.admin.tags.list(value=server, all_projects=True)
    assert tag.project_id == owner.project_id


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
        assert client.MARK_HEADER not in response.headers
    assert project.tags.get('instance', server) == {'env': 'prod'}
