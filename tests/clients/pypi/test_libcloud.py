import pytest

from tests.clients import support

pytestmark = pytest.mark.usefixtures('installed_clients')


def test_recipe_lists_and_tags_the_web_servers(shell, fleet):
    python = support.PYPI_CLIENTS / 'python'

    result = shell.run(python, support.RECIPES / 'with_libcloud.py')

    assert fleet.backups == fleet.on_web('daily')
    assert sorted(result.stdout.splitlines()) == sorted(
        f'{server.id} running {server.address}' for server in fleet.web
    )
