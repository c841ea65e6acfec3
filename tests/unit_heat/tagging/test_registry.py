"""Every type in Heat's registry is tagged, or is known to create nothing taggable."""

import functools
import inspect
import re

from heat.engine import plugin_manager, resources

from heat_plugins.resources.tagged_types import TAGGED_TYPES
from nova_tags.model import heat

# How stock code creates a resource of a type that the tag API knows.
CREATES_TAGGABLE = re.compile(
    r'\b(servers|volumes|volume_snapshots|images)\.create\(|\brestores\.restore\(|'
    r'\b(create_(image|network|subnet|port|router|security_group|floatingip)|'
    r'add_interface_router|NeutronSecurityGroup)\('
)
# These match, but what they create is not the project's or not taggable.
EXEMPT = {
    'OS::Heat::DeployedServer': 'It only describes a server that exists already.',
}


@functools.cache
def stock_types():
    manager = plugin_manager.PluginManager(resources.__name__)
    mapping = plugin_manager.PluginMapping(['available_resource', 'resource'])
    return {
        name: kind
        for name, kind in mapping.load_all(manager)
        if kind.__module__.startswith('heat.engine.resources.')
    }


@functools.cache
def has_creating_method(stock_class):
    methods = filter(inspect.isfunction, vars(stock_class).values())
    return any(CREATES_TAGGABLE.search(inspect.getsource(method)) for method in methods)


def creates_taggable(kind):
    bases = [base for base in kind.__mro__ if base.__module__.startswith('heat.')]
    return any(map(has_creating_method, bases))


def test_the_table_has_every_stock_type_that_creates_something_taggable():
    types = stock_types()
    assert len(types) > 100
    creating = {name for name, kind in types.items() if creates_taggable(kind)}
    assert creating - EXEMPT.keys() == TAGGED_TYPES.keys()
    assert EXEMPT.keys() <= creating


def test_each_row_is_built_on_the_class_that_heat_registers_under_its_name():
    types = stock_types()
    for name, row in TAGGED_TYPES.items():
        bases = [(base.__module__, base.__name__) for base in row.base_class.__mro__]
        assert (types[name].__module__, types[name].__name__) in bases


def test_the_preflight_knows_no_type_that_the_plugin_lacks():
    assert heat.TAGGABLE_TYPES.keys() <= TAGGED_TYPES.keys()
