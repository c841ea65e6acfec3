import json

import pytest

from nova_tags.sandbox import layout
from tests.clients import support
from tests.support import cloud

pytestmark = pytest.mark.usefixtures('installed_clients')


@pytest.fixture
def refused_status():
    return 255


def test_recipe_tags_the_web_servers(shell, fleet):
    result = shell.run(support.RECIPES / 'with_aws_cli.sh')

    assert fleet.backups == fleet.on_web('daily')
    assert support.two_columns(result.stdout) == fleet.on_web('daily')


def test_tagging_recipe_names_the_account_and_tags_across_types(project, shell):
    neutron = project.sdk.network
    web = {
        'security-group': neutron.create_security_group(name='web').id,
        'vpc': neutron.create_network().id,
    }
    for kind, uuid in web.items():
        project.tags.update(kind, uuid, {'role': 'web'})
    project.tags.update('vpc', neutron.create_network().id, {'role': 'db'})

    result = shell.run(support.RECIPES / 'with_tagging_api.sh')

    backups = {tag.resource_id: tag.value for tag in project.tags.list(key='backup')}
    assert backups == dict.fromkeys(web.values(), 'daily')
    account, *arns = result.stdout.split()
    assert account == project.project_id
    assert sorted(arns) == [
        f'arn:aws:ec2:{layout.REGION}:{account}:{kind}/{cloud.ec2_id(uuid, kind)}'
        for kind, uuid in web.items()
    ]


def test_tags_are_written_paged_through_and_removed(shell, server):
    tags = {**support.AWKWARD_TAGS, **{f'key{n}': str(n) for n in range(9)}}
    on_server = ['--resources', server.id, '--tags']
    shell.run('aws', 'ec2', 'create-tags', *on_server, json.dumps(cloud.aws_tags(tags)))
    assert server.tags == tags

    listed = shell.run('aws', 'ec2', 'describe-tags', '--page-size', '5')
    assert {t['Key']: t['Value'] for t in json.loads(listed.stdout)['Tags']} == tags

    doomed = ['Key=key0', 'Key=key1,Value=1', 'Key=key2,Value=other', 'Key=key3,Value=']
    shell.run('aws', 'ec2', 'delete-tags', *on_server, *doomed)
    assert set(tags) - set(server.tags) == {'key0', 'key1'}


def test_dry_run_changes_nothing(shell, server, refused_status):
    arguments = ['--dry-run', '--resources', server.id, '--tags', 'Key=a,Value=b']

    result = shell.run('aws', 'ec2', 'create-tags', *arguments, status=refused_status)

    assert '(DryRunOperation)' in result.stderr
    assert server.tags == {}
