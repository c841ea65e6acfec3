"""The tag Name, which AWS's tools show."""

import pytest

from tests.support import faults
from tests.support.cloud import wait_for


def names(user):
    return sorted(tag.value for tag in user.tags.list(key='Name'))


def test_existing_servers_get_theirs_on_request(cloud, project):
    project.create_server(name='東京')
    project.create_server({'Name': 'chosen'}, name='other')
    command = ['import-names', '--project-id', project.project_id]
    assert names(project) == ['chosen']
    assert 'Imported 1 tags' in cloud.manage(*command)
    assert names(project) == ['chosen', '東京']


@pytest.mark.disruptive
def test_new_servers_get_theirs_but_never_fail_for_it(sandbox, project):
    with faults.reconfigured(
        sandbox, 'nova', settings='tag_servers_with_name = true\n'
    ):
        project.post_server(name='web', min_count=2)
        project.post_server(name='db', ec2_tags={'env': 'prod'})
        project.post_server(name='ignored', ec2_tags={'Name': 'chosen'})
        assert project.post_server(flavorRef='absent').status_code == 400
        with faults.tag_table_missing(sandbox):
            response = project.post_server(name='nameless')
        wait_for(lambda: 'nameless' in names(project))
    assert (response.status_code, 'Name' in response.headers['Warning']) == (202, True)
    assert names(project) == ['chosen', 'db', 'nameless', 'web-1', 'web-2']
