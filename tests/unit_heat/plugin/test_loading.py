"""Heat's own loader, on a Heat that we were or were not made for."""

import logging
import sys
from unittest import mock

import pytest
from heat import version
from heat.common import plugin_loader
from heat.engine import plugin_manager, resource, resources, service, stack
from oslo_config import cfg

import heat_plugins
from heat_plugins import catalog, plugin

SERVER = 'OS::Nova::Server'


@pytest.fixture
def load(monkeypatch, caplog):
    # So that whatever loading does to it is undone.
    server = catalog.resource_mapping()[SERVER]
    monkeypatch.setattr(server, 'support_status', server.support_status)
    monkeypatch.setattr(stack, 'Stack', stack.Stack)

    def load():
        package = plugin_loader.create_subpackage(plugin.__path__, 'heat.engine')
        [module] = plugin_loader.load_modules(package)
        types = plugin_manager.PluginMapping('resource').load_from_module(module)
        loud = [each for each in caplog.records if each.levelno == logging.CRITICAL]
        return types, [each.getMessage() for each in loud]

    return load


def status_in_api(types):
    engine = mock.Mock()
    with (
        mock.patch.object(resources, 'global_env') as environment,
        mock.patch.object(types[SERVER], 'is_service_available'),
    ):
        environment().get_class = types.get
        schema = service.EngineService.resource_schema(engine, mock.Mock(), SERVER)
    return schema['support_status']


def test_a_supported_heat_gets_our_types_and_no_report(load):
    types, logged = load()
    assert (types, logged) == (catalog.resource_mapping(), [])
    assert status_in_api(types)['message'] is None
    assert stack.Stack.__module__ == 'heat_plugins.stack'


def test_the_legacy_engine_is_reported_as_unsupported(load):
    cfg.CONF.set_override('convergence_engine', False)
    try:
        types, [report] = load()
    finally:
        cfg.CONF.clear_override('convergence_engine')
    assert "does not support Heat's legacy engine" in report
    assert status_in_api(types)['message'] == report


@pytest.mark.parametrize('release', ['25.1.0', '28.0.0', '270.0.0'])
def test_an_unsupported_heat_keeps_our_types_and_is_reported(
    load, monkeypatch, release
):
    monkeypatch.setattr(version.version_info, 'version_string', lambda: release)
    types, [report] = load()
    assert types == catalog.resource_mapping()
    assert report.startswith('nova-tags: ')
    assert f'Heat {release} is not supported' in report
    status = status_in_api(types)
    assert (status['status'], status['message']) == ('SUPPORTED', report)
    assert resource.Resource.support_status.message is None


def test_a_missing_name_is_reported(load, monkeypatch):
    monkeypatch.delattr(resource.Resource, '_load_data')
    types, [report] = load()
    assert 'Resource._load_data is missing' in report
    assert status_in_api(types)['message'] == report


def test_heat_starts_even_if_our_types_cannot_be_imported(load, monkeypatch):
    monkeypatch.delattr(heat_plugins, 'catalog')
    monkeypatch.setitem(sys.modules, catalog.__name__, None)
    types, [report] = load()
    assert types == {}
    assert 'using its stock types' in report
