"""How ``openstack stack preflight`` finds and reads stacks."""

import json

from heatclient import exc

from nova_tags.model.scope import Scope
from nova_tags.osc import preflight
from tests.support import stacks
from tests.support.stacks import Stack, hot, resource


def test_an_admin_sees_into_the_files_of_another_projects_empty_group(cloud, project):
    member = hot({'box': stacks.server(ec2_tags={'a': '1'})})
    stack = Stack(
        project,
        hot({'group': stacks.resource_group(0, resource('member.yaml'))}),
        files={'member.yaml': member},
    )
    ((found, finding),) = preflight.check_stacks(
        cloud.admin.heat, Scope(project.project_id), ['on', 'off']
    )
    assert (found['id'], found['project']) == (stack.id, project.project_id)
    assert (finding.resource, finding.switch) == ('group/*/box', 'off')

    listed = project.openstack('stack', 'preflight', '-f', 'json', status=1).stdout
    assert [each['ID'] for each in json.loads(listed)] == [stack.id]
    refused = project.openstack('stack', 'preflight', '--all-projects', status=1)
    assert 'needs the admin role' in refused.stderr


def test_a_stack_that_cannot_be_read_is_reported(project, monkeypatch):
    def forbidden(identifier):
        raise exc.HTTPForbidden('Not for you')

    Stack(project, hot({}))
    assert not list(
        preflight.check_stacks(project.heat, Scope(project.project_id), ['on'])
    )
    monkeypatch.setattr(project.heat.stacks, 'template', forbidden)
    ((_, finding),) = preflight.check_stacks(
        project.heat, Scope(project.project_id), ['on']
    )
    assert finding == ('', 'either', 'It could not be read: ERROR: Not for you')
