import pytest

from tests.support.servers import own_nova

FLEET = {
    'web1': {'env': 'prod', 'role': 'web'},
    'web2': {'env': 'dev', 'role': 'web'},
    'db': {'env': 'prod', 'role': 'db', 'a=b&c': 'é +'},
    'bare': {},
}


@pytest.fixture(scope='module')
def fleet(module_project, stranger):
    stranger.create_server(FLEET['web1'], wait=False)
    made = {
        name: module_project.create_server(tags, name=name, networked=True, wait=False)
        for name, tags in FLEET.items()
    }
    for server in made.values():
        module_project.wait_for_server(server)
    return made


def pages(user, url, microversion='2.100'):
    found, links = [], [{'href': url}]
    while links:
        body = user.compute.get(links[0]['href'], microversion=microversion).json()
        found.append([server['name'] for server in body['servers']])
        links = body.get('servers_links')
    return found


@pytest.mark.parametrize(
    ('query', 'expected'),
    [
        ('tag:env=prod', 'db web1'),
        ('tag%3Aenv=PROD', ''),
        ('tag:env=prod&tag:env=d*', 'db web1 web2'),
        ('tag:env=prod&tag:role=web', 'web1'),
        ('tag:a%3Db%26c=%C3%A9+%2B', 'db'),
        ('tag:env=', ''),
        ('tag-key=role', 'db web1 web2'),
        ('tag-key=role&tag-value=dev', 'web2'),
        ('not-tag:env=prod', 'bare web2'),
        ('not-tag:env=prod&not-tag:env=dev', 'bare'),
        ('not-tag-key=env', 'bare'),
        ('tag:role=web&not-tag:env=dev', 'web1'),
        ('tag:env=prod&name=web', 'web1'),
        ('tag:env=prod&status=ERROR', ''),
        ('tag:env=dev&ip=10.128', 'web2'),
    ],
)
def test_tag_parameters_narrow_both_lists(module_project, fleet, query, expected):
    for path in ('/servers', '/servers/detail'):
        (names,) = pages(module_project, f'{path}?{query}')
        assert sorted(names) == expected.split()


def test_the_answer_is_novas_own(module_project, fleet):
    def get(query):
        return module_project.compute.get(
            f'/servers/detail?{query}', microversion='2.90'
        )

    ours, novas = get('tag:role=db'), get('name=db')
    assert ours.json() == novas.json()
    assert ours.headers['OpenStack-API-Version'] == 'compute 2.90'


@pytest.mark.parametrize('microversion', ['2.1', '2.75'])
def test_next_links_keep_the_filter_and_the_order(module_project, fleet, microversion):
    url = (
        '/servers?tag:role=web&tag:role=db&limit=2&sort_key=display_name&sort_dir=desc'
    )
    assert pages(module_project, url, microversion) == [['web2', 'web1'], ['db']]


def test_across_projects_servers_match_their_owners_tags(cloud, module_project, fleet):
    scope = (
        f'all_tenants=1&project_id={module_project.project_id}&sort_key=display_name'
    )
    assert pages(cloud.admin, f'/servers?{scope}&tag:role=db') == [['db']]
    assert pages(cloud.admin, f'/servers?{scope}&not-tag:env=prod&limit=1') == [
        ['web2'],
        ['bare'],
        [],
    ]
    assert pages(cloud.admin, f'/servers?{scope}&tag:role=db&uuid={fleet["web1"]}') == [
        []
    ]
    assert pages(cloud.admin, '/servers?tag:role=db') == [[]]


def test_a_list_that_nova_did_not_let_us_narrow_is_refused(sandbox, project, tmp_path):
    project.create_server(wait=False)
    with own_nova(sandbox, 'bypassing_nova', tmp_path) as url:
        response = project.compute.get(f'{url}/v2.1/servers?tag-key=k')
    assert response.status_code == 503
    assert 'did not run our search' in (tmp_path / 'nova.log').read_text()


def test_a_list_that_nova_knows_to_be_empty_needs_no_search(project):
    response = project.compute.get('/servers?tag-key=k&status=no-such-status')
    assert response.json() == {'servers': []}
