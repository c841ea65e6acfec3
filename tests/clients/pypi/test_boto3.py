import sys

from tests.clients import support
from tests.support import cloud


def test_recipe_tags_the_web_servers(shell, fleet):
    result = shell.run(sys.executable, support.RECIPES / 'with_boto3.py')

    assert fleet.backups == fleet.on_web('daily')
    assert support.two_columns(result.stdout) == fleet.on_web('daily')


def test_tags_are_written_paged_through_and_removed(project, server):
    tags = {**support.AWKWARD_TAGS, **{f'key{n}': str(n) for n in range(9)}}
    project.ec2.create_tags(Resources=[server.id], Tags=cloud.aws_tags(tags))
    assert server.tags == tags

    paginator = project.ec2.get_paginator('describe_tags')
    pages = [p['Tags'] for p in paginator.paginate(PaginationConfig={'PageSize': 5})]
    assert [len(page) for page in pages] == [5, 5, 2]
    assert {tag['Key']: tag['Value'] for page in pages for tag in page} == tags

    project.ec2.delete_tags(Resources=[server.id])
    assert server.tags == {}


def test_waiter_sees_a_new_server_start_running(project):
    server = support.Server.create(project, {'role': 'web'}, wait=False)

    project.ec2.get_waiter('instance_running').wait(
        Filters=cloud.aws_filters({'tag:role': 'web'}),
        WaiterConfig={'Delay': 1, 'MaxAttempts': 180},
    )

    assert project.server(server.uuid)['status'] == 'ACTIVE'
