"""Run modules of Heat's own tests with our classes in place of the stock ones.

Usage: ``python -m tests.heat_suite.runner [--stock] RESULT_FILE MODULE...``. For each
module, the result has the traceback of each test that did not pass.
"""

import argparse
import collections
import functools
import gc
import importlib
import inspect
import json
import multiprocessing
import pathlib
import sqlite3
import sys
import types
import unittest
from unittest import mock

# First, as it chooses Heat's threading backend.
from heat.tests import common, utils  # isort: skip
import fixtures
import testscenarios
from heat.engine import resource, resources
from oslo_config import cfg
from oslo_policy import opts as policy_options

from heat_plugins import catalog
from tests.heat_suite import fake_services

# A module is run in batches of about this many tests, each in a process of its own.
BATCH_SIZE = 60

# It inherits every test of ServersTest, which need not run twice.
REPEATING_CLASS = 'ServerInternalPortTest'

reached = set()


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


def use_our_classes(test_modules):
    ours = {}
    for type_name, our_class in catalog.resource_mapping().items():
        if not type_name.startswith('NovaTags::'):
            ours[resources.global_env().get_class(type_name)] = our_class
        resource._register_class(type_name, our_class)
    stock_modules = {each.__module__ for each in ours}
    for test_module in test_modules:
        for name, value in list(vars(test_module).items()):
            if isinstance(value, types.ModuleType) and value.__name__ in stock_modules:
                setattr(test_module, name, WithOurClasses(value, ours))


def expect_the_default_network():
    """Most tests of AWS::EC2::Instance first assert a fault: a server with no network.

    Listing them as differences would lose all that they go on to check.
    """
    stock = mock.NonCallableMock.assert_called_with

    def amended(self, *args, **kwargs):
        is_instance = 'block_device_mapping_v2' not in kwargs
        if is_instance and kwargs.get('nics', '') is None:
            kwargs['nics'] = [{'net-id': fake_services.DEFAULT_NETWORK['id']}]
        stock(self, *args, **kwargs)

    mock.NonCallableMock.assert_called_with = amended


def watch_overrides():
    """Have each of our methods that hides one of Heat's note that it ran."""
    overrides = {}
    for kind in catalog.resource_mapping().values():
        stock = [each for each in kind.__mro__ if each.__module__.startswith('heat.')]
        for ours in kind.__mro__:
            if ours.__module__.startswith('heat_plugins.'):
                for name in vars(ours):
                    if any(name in vars(each) for each in stock):
                        overrides[f'{ours.__name__}.{name}'] = ours, name
    watched = []
    for label, (ours, name) in overrides.items():
        if isinstance(found := vars(ours)[name], property):
            setattr(ours, name, found.getter(_recording(label, found.fget)))
        elif inspect.isfunction(found):
            setattr(ours, name, _recording(label, found))
        else:
            continue
        watched.append(label)
    return watched


def _recording(label, method):
    @functools.wraps(method)
    def recording(*args, **kwargs):
        reached.add(label)
        return method(*args, **kwargs)

    return recording


def copy_the_database_for_each_test():
    """Heat makes its tables anew and then reflects them, which takes most of a test."""
    utils.setup_dummy_db()
    empty = sqlite3.connect(':memory:')
    utils.get_engine().raw_connection().driver_connection.backup(empty)

    def set_up():
        utils.get_engine().dispose()
        empty.backup(utils.get_engine().raw_connection().driver_connection)

    utils.setup_dummy_db, utils.reset_dummy_db = set_up, lambda: None


def capture_only_the_root_log(test, **options):
    """Heat sets up some fifty loggers for each test, and reads just this one."""
    test.LOG = test.useFixture(fixtures.FakeLogger(format=common._LOG_FORMAT))


def with_fake_services(test):
    def set_up():
        type(test).setUp(test)
        fake_services.tags.clear()
        fake_services.answer_through_mocks(test)

    test.setUp = set_up
    return test


def tests_of(module):
    loaded = unittest.defaultTestLoader.loadTestsFromModule(module)
    tests = testscenarios.generate_scenarios(loaded)
    return [test for test in tests if not is_repeated(test)]


def is_repeated(test):
    test_class = type(test)
    is_inherited = test._testMethodName not in vars(test_class)
    return test_class.__name__ == REPEATING_CLASS and is_inherited


def run_batch(batch):
    name, start = batch
    module = sys.modules[f'heat.tests.{name}']
    copy_the_database_for_each_test()
    result = unittest.TestResult()
    tests = tests_of(module)[start : start + BATCH_SIZE]
    unittest.TestSuite(map(with_fake_services, tests)).run(result)
    failed = {
        test.id().removeprefix(f'{module.__name__}.'): trace
        for test, trace in result.failures + result.errors
    }
    return name, result.testsRun - len(result.skipped), failed, reached


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('--stock', action='store_true', help="keep Heat's classes")
    parser.add_argument('result_file', type=pathlib.Path)
    parser.add_argument('modules', nargs='+', help='such as aws.test_instance')
    arguments = parser.parse_args()

    fake_services.install()
    common.HeatTestCase.setup_logging = capture_only_the_root_log
    # Heat's tests mock the search for policy files, and ours check policy.
    policy_options.set_defaults(cfg.CONF, policy_dirs=[])
    cfg.CONF.set_default('environment_dir', f'{sys.prefix}/etc/heat/environment.d')
    resources.initialise()
    modules = {
        name: importlib.import_module(f'heat.tests.{name}')
        for name in arguments.modules
    }
    unreached = set(watch_overrides())
    if not arguments.stock:
        use_our_classes(modules.values())
        expect_the_default_network()
    batches = [
        (name, start)
        for name, module in modules.items()
        for start in range(0, len(tests_of(module)), BATCH_SIZE)
    ]
    run, failed = collections.Counter(), {name: {} for name in modules}
    gc.freeze()
    with multiprocessing.get_context('fork').Pool(maxtasksperchild=1) as pool:
        for name, count, failures, labels in pool.imap_unordered(run_batch, batches):
            run[name] += count
            failed[name] |= failures
            unreached -= labels
    result = {'run': run, 'failed': failed, 'unreached': sorted(unreached)}
    arguments.result_file.write_text(json.dumps(result))


if __name__ == '__main__':
    main()
