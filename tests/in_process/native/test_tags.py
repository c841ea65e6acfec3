import uuid

import pytest

from nova_tags.store import tags as tag_store
from tests.support.cloud import ec2_id
from tests.support.native import batch, fault, path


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


def test_the_client_goes_on_past_an_empty_page(owner, server, monkeypatch):
    monkeypatch.setattr(tag_store, 'WINDOW_SIZE', 1)
    owner.tags.update('instance', server, {'a': 'web', 'b': 'web', 'c': 'my-db'})
    first_page = owner.compute.get('/os-ec2-tags?value=*db').json()
    assert first_page['tags'] == []
    assert [link['rel'] for link in first_page['tags_links']] == ['next']
    assert [tag.key for tag in owner.tags.list(value='*db')] == ['c']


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
