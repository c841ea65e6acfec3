import json

import pytest

from tests.clients import support


@pytest.fixture
def tofu_recipe():
    return support.RECIPES / 'opentofu' / 'main.tf'


def test_tags_are_created_repaired_changed_and_destroyed(project, fleet, tofu):
    tofu('apply', '-auto-approve')
    assert fleet.backups == fleet.on_web('daily')
    addresses = json.loads(tofu('output', '-json', 'addresses').stdout)
    assert set(addresses) == {server.address for server in fleet.web}

    project.tags.update('instance', fleet.test_web.uuid, {'backup': None})
    result = tofu('apply', '-auto-approve', '-var', 'backup=Sat & Sun')
    assert '1 added, 1 changed, 0 destroyed' in result.stdout
    assert fleet.backups == fleet.on_web('Sat & Sun')

    tofu('plan', '-detailed-exitcode', '-var', 'backup=Sat & Sun')

    tofu('destroy', '-auto-approve')
    assert fleet.backups == {}
    assert fleet.prod_web.tags == {'env': 'prod', 'role': 'web'}
