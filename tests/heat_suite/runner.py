"""Run one module of Heat's own tests with our classes in place of the stock ones.

Usage: ``python -m tests.heat_suite.runner MODULE RESULT_FILE [--stock]``. The result
maps each test that did not pass to its traceback.
"""

import importlib
import json
import pathlib
import sys
import types
import unittest
from unittest import mock

import heat.tests  # noqa: F401  Chooses Heat's threading backend.
from heat.engine import resource, resources
from oslo_config import cfg

from heat_plugins.launching import zones
from heat_plugins.plugin import nova_tags_types
from heat_plugins.resources import instance, neutron
from heat_plugins.tagging import api


class WithOurClasses:
    """Stands in for a stock module, in a test module only.

    The stock classes call ``super(Name, self)``, so their own modules must not change.
    """

    def __init__(self, module, ours):
        vars(self).update(_module=module, _ours=ours)

    def __getattr__(self, name):
        found = getattr(self._module, name)
        return self._ours.get(found, found) if isinstance(found, type) else found

    def __setattr__(self, name, value):
        setattr(self._module, name, value)


def use_our_classes(test_module):
    ours = {}
    for type_name, our_class in nova_tags_types.resource_mapping().items():
        ours[resources.global_env().get_class(type_name)] = our_class
        resource._register_class(type_name, our_class)
    stock_modules = {each.__module__ for each in ours}
    for name, value in list(vars(test_module).items()):
        if isinstance(value, types.ModuleType) and value.__name__ in stock_modules:
            setattr(test_module, name, WithOurClasses(value, ours))
    # Heat's tests have no cloud, and mock only the calls that stock Heat makes.
    tag_api = mock.Mock(region='RegionOne', **{'get.return_value': {}})
    mock.patch.object(api, 'ResourceTags', return_value=tag_api).start()
    mock.patch.object(zones, 'available', return_value=['nova']).start()
    mock.patch.object(neutron._Waits, '_wait', return_value=()).start()
    # Most of them assert the fault that we fix: an instance booted with no network.
    del instance.Instance._build_nics, instance.Instance._update_network_interfaces


def main(module_name, result_file, stock=None):
    cfg.CONF.set_default('environment_dir', f'{sys.prefix}/etc/heat/environment.d')
    # A call that a test leaves unmocked must not go out to look for its made-up host.
    mock.patch('socket.getaddrinfo', side_effect=OSError('no network')).start()
    resources.initialise()
    module = importlib.import_module(module_name)
    if not stock:
        use_our_classes(module)
    result = unittest.TestResult()
    unittest.defaultTestLoader.loadTestsFromModule(module).run(result)
    failed = {
        test.id().removeprefix(f'{module_name}.'): trace
        for test, trace in result.failures + result.errors
    }
    pathlib.Path(result_file).write_text(
        json.dumps({'run': result.testsRun, 'failed': failed})
    )


if __name__ == '__main__':
    main(*sys.argv[1:])
