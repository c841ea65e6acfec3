import functools
import pathlib
import re
import shutil

import pytest

from tests.clients import support


@pytest.fixture
def custodian(shell):
    assert support.CUSTODIAN.exists(), 'tox -e clients installs Cloud Custodian'

    def run(policies):
        recipe = support.RECIPES / 'custodian' / policies
        options = '--region=us-east-1', '--cache-period=0', '-s', 'out'
        shell.run(support.CUSTODIAN, 'run', *options, recipe)

    return run


@pytest.fixture
def tofu(shell, tofu_recipe):
    """Runs in a copy of the recipe, with no source of providers but a local mirror."""
    program = shutil.which('tofu')
    assert program, 'OpenTofu is missing; .ci/install-programs installs it'
    shutil.copy(tofu_recipe, shell.home)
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
    mirror.mkdir()
    (address,) = re.findall(r'provider\[(.+)\]', run('providers').stdout)
    (installed,) = prefix.glob(f'plugins/*/hashicorp/{address.split("/")[-1]}')
    shutil.copytree(
        installed,
        mirror / address,
        copy_function=lambda source, link: pathlib.Path(link).symlink_to(source),
    )
    run('init')
    return run
