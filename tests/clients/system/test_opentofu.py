import functools
import json
import pathlib
import re
import shutil

import pytest

from tests.clients import support


@pytest.fixture
def tofu(shell):
    """Runs in a copy of the recipe, with no source of providers but a local mirror."""
    program = shutil.which('tofu')
    assert program, 'OpenTofu is missing; .ci/install-programs installs it'
    shutil.copy(support.RECIPES / 'opentofu' / 'main.tf', shell.home)
    mirror = shell.home / 'mirror'
    (shell.home / '.tofurc').write_text(
        f'provider_installation {{\n  filesystem_mirror {{ path = "{mirror}" }}\n}}\n'
    )
    shell.environment.update(
        CHECKPOINT_DISABLE='1',
        TF_CLI_ARGS='-no-color',
        TF_INPUT='0',
        TF_VAR_endpoint=shell.environment['AWS_ENDPOINT_URL'],
    )
    run = functools.partial(shell.run, program)

    # conda-forge files the provider under Terraform's address for it, not OpenTofu's.
    prefix = pathlib.Path(program).resolve().parents[1]
    (installed,) = prefix.glob('plugins/*/hashicorp/aws')
    mirror.mkdir()
    (address,) = re.findall(r'provider\[(.+)\]', run('providers').stdout)
    shutil.copytree(
        installed,
        mirror / address,
        copy_function=lambda source, link: pathlib.Path(link).symlink_to(source),
    )
    run('init')
    return run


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
