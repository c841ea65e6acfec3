import json
import re

import pytest

from tests.clients import support

pytestmark = pytest.mark.usefixtures('installed_clients')

INVENTORY = support.RECIPES / 'ansible' / 'inventory.aws_ec2.yml'
PLAYBOOK = support.RECIPES / 'ansible' / 'backup.yml'


def changes_by_host(output):
    return dict(re.findall(r'^(\S+) +: ok=1 +changed=(\d)', output, re.MULTILINE))


def test_inventory_is_grouped_by_tag(shell, fleet):
    result = shell.run('ansible-inventory', '-i', INVENTORY, '--list')

    inventory = json.loads(result.stdout)
    groups = {k: set(v['hosts']) for k, v in inventory.items() if k.startswith('tag_')}
    assert groups == {
        'tag_env_prod': {fleet.prod_web.id, fleet.prod_db.id},
        'tag_env_test': {fleet.test_web.id},
        'tag_role_db': {fleet.prod_db.id},
        'tag_role_web': {fleet.prod_web.id, fleet.test_web.id},
    }, result.stderr
    assert 'while trying to list ec2 regions' not in result.stderr
    host = inventory['_meta']['hostvars'][fleet.prod_db.id]
    assert fleet.prod_db.address in json.dumps(host['ansible_host'])


def test_recipe_changes_only_the_web_server_that_lacks_the_tag(project, shell, fleet):
    project.tags.update('instance', fleet.test_web.uuid, {'backup': 'daily'})

    result = shell.run('ansible-playbook', '-i', INVENTORY, PLAYBOOK)

    assert fleet.backups == fleet.on_web('daily')
    assert changes_by_host(result.stdout) == {
        fleet.prod_web.id: '1',
        fleet.test_web.id: '0',
    }


def test_ec2_tag_purges_other_tags(project, shell):
    server = support.Server.create(project, {'old': 'a', 'empty': 'not yet'})
    arguments = {
        'endpoint_url': shell.environment['AWS_ENDPOINT_URL'],
        'resource': server.id,
        'tags': support.AWKWARD_TAGS,
        'purge_tags': True,
    }

    shell.run(
        'ansible', 'localhost', '-m', 'amazon.aws.ec2_tag', '-a', json.dumps(arguments)
    )

    assert server.tags == support.AWKWARD_TAGS
