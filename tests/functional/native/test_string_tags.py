"""A server's tags follow its ``key=value`` string tags."""

from tests.support import faults, stacks
from tests.support.cloud import unique, wait_for


def call(user, server, method, path='', **arguments):
    url = f'/servers/{server}/tags{path}'
    return user.compute.request(url, method, microversion='2.67', **arguments)


def strings(user, server):
    return sorted(call(user, server, 'GET').json()['tags'])


def test_only_the_keys_whose_strings_change_are_touched(project, stranger):
    server = project.create_server()

    def after(*arguments, **more):
        assert call(project, server, *arguments, **more).ok
        return project.tags.get('instance', server)

    given = ['team=blue', 'env=dev', 'plain', 'aws:k=v']
    assert after('PUT', json={'tags': given}) == {'team': 'blue', 'env': 'dev'}
    project.tags.update('instance', server, {'env': 'by hand'})
    assert after('PUT', '/team=red') == {'team': 'red', 'env': 'by hand'}
    assert after('DELETE', '/team=red') == {'team': 'blue', 'env': 'by hand'}
    assert call(project, server, 'PUT', json={'tags': 7}).status_code == 400
    assert call(stranger, server, 'PUT', '/team=theirs').status_code in (403, 404)
    assert after('DELETE') == {'env': 'by hand'}


def test_a_policy_refuses_a_string_but_never_its_removal(sandbox, project):
    server = project.create_server()
    project.openstack(
        '--os-compute-api-version=2.67', 'server', 'set', '--tag', 'team=blue', server
    )
    keys = {'team': {'required': True, 'values': ['blue', 'red']}}
    project.colleague('manager').tags.set_policy('p', {'mode': 'enforce', 'keys': keys})

    refused = call(project, server, 'PUT', json={'tags': ['team=green']})
    assert refused.json()['badRequest']['reason'] == 'TagPolicyViolation'
    with faults.key_failing(sandbox, key := unique()):
        assert call(project, server, 'PUT', f'/{key}=v').status_code == 503
    assert strings(project, server) == ['team=blue']

    assert call(project, server, 'PUT', json={'tags': ['team=red']}).status_code == 200
    assert call(project, server, 'DELETE').status_code == 204
    assert project.tags.get('instance', server) == {'team': 'red'}


def test_a_string_that_a_policy_refuses_fails_no_stack_update(project):
    def template(team):
        return stacks.hot({'web': stacks.server(tags=[f'team={team}'])})

    stack = stacks.Stack(project, template('blue'))
    stacks.enforce(project, {'team': {'values': ['blue', 'red']}})
    for string, value in [('red', 'red'), ('green', 'red')]:
        stack.update(template(string))
        assert strings(project, stack['web']) == [f'team={string}']
        assert project.tags.get('instance', stack['web'])['team'] == value


def test_a_string_that_changes_in_an_outage_is_followed_afterwards(sandbox, project):
    server, key = project.create_server(), unique()
    before = ['gone=1', 'edited=1']
    assert call(project, server, 'PUT', json={'tags': before}).ok
    with faults.key_failing(sandbox, key):
        answer = call(project, server, 'PUT', json={'tags': [f'{key}=v', 'edited=2']})
        assert 'will later' in answer.headers['Warning']
        project.tags.update('instance', server, {'edited': 'by hand'})
    expected = {key: 'v', 'edited': 'by hand'}
    wait_for(lambda: project.tags.get('instance', server) == expected)
