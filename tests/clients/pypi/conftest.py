import pytest

from tests.clients import support


@pytest.fixture(scope='session')
def installed_clients():
    """Fail rather than run some other copy that is on PATH."""
    for name in 'ansible', 'aws':
        assert (support.PYPI_CLIENTS / name).exists(), (
            f'Install tests/clients/requirements.txt in {support.PYPI_CLIENTS.parent}'
        )
