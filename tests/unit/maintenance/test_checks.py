import importlib.metadata

import pytest
from oslo_upgradecheck.upgradecheck import Code

from nova_tags import conf as options
from nova_tags.maintenance import checks


def check_nova(monkeypatch, version):
    conf = options.outside_nova()
    monkeypatch.setattr(importlib.metadata, 'version', lambda name: version)
    return dict(checks.Checks._upgrade_checks)['Nova version'](checks.Checks(conf))


@pytest.mark.parametrize('version', ['33.0.2', '34.0.0'])
def test_a_supported_nova_passes(monkeypatch, version):
    assert check_nova(monkeypatch, version).code == Code.SUCCESS


@pytest.mark.parametrize('version', ['32.1.0', '35.0.0.0rc1', '3.4.0'])
def test_another_nova_fails_with_the_cure(monkeypatch, version):
    result = check_nova(monkeypatch, version)
    assert result.code == Code.FAILURE
    assert f'Nova {version} is not supported. Use Nova 33 or 34' in result.details
