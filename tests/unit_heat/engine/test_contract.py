"""The table of private names is true of the installed Heat, and complete."""

import ast
import functools
import importlib
import inspect
import pathlib
import re

import pytest
from heat.engine import resource, rsrc_defn

import heat_plugins
from heat_plugins import catalog
from heat_plugins.engine import contract

# Some classes exist only once it is called.
catalog.resource_mapping()

ROOT = pathlib.Path(heat_plugins.__file__).parent
SOURCES = {
    '.'.join(path.relative_to(ROOT.parent).with_suffix('').parts): path.read_text()
    for path in sorted(ROOT.rglob('[!_]*.py'))
}
ENGINE = {name for name in SOURCES if name.startswith('heat_plugins.engine.')}
TABLE = {
    (path, name) for path, names in contract.PRIVATE_NAMES.items() for name in names
}


def is_private(name):
    return isinstance(name, str) and bool(re.fullmatch(r'_(?!\w*__$)\w+', name))


def is_heats(kind):
    return kind.__module__.startswith('heat.')


@functools.cache
def names_of(kind):
    """Return the private names that a class itself defines, or sets on instances."""
    methods = filter(inspect.isfunction, vars(kind).values())
    names = set(vars(kind)).union(*map(contract.attributes_set_by, methods))
    return set(filter(is_private, names)) - {'_abc_impl'}


def family(kind):
    """Return a class and its subclasses, among which a mixin meets a stock class."""
    return {kind}.union(*map(family, type.__subclasses__(kind)))


def overrides():
    """Yield our class, Heat's class and the name, wherever the two share one."""
    for module in SOURCES:
        for ours in vars(importlib.import_module(module)).values():
            if isinstance(ours, type) and ours.__module__ == module:
                for kind in family(ours):
                    for name in names_of(ours):
                        for stock in filter(is_heats, kind.__mro__):
                            if name in names_of(stock):
                                yield ours, stock, name
                                break


def private_uses(node, within=()):
    """Yield each use of a private name: its owner, the name, and what encloses it."""
    match node:
        case ast.Attribute(owner, name) | ast.Call(
            ast.Name('getattr' | 'setattr' | 'hasattr' | 'delattr'),
            [owner, ast.Constant(name), *_],
        ) if is_private(name):
            yield ast.unparse(owner), name, within
        case ast.alias(name) if is_private(name):
            yield 'import', name, within
        case ast.ClassDef(name) | ast.FunctionDef(name):
            within = (*within, name)
    for child in ast.iter_child_nodes(node):
        yield from private_uses(child, within)


def trespasses(module, source):
    for owner, name, within in private_uses(ast.parse(source)):
        if owner == 'super()' and within[-1] == name:
            continue
        kind = getattr(importlib.import_module(module), within[0]) if within else None
        if isinstance(kind, type) and re.fullmatch(r'self(\._\w+\(.*\))?', owner):
            bases = {base for each in family(kind) for base in each.__mro__}
            definers = [base for base in bases if name in names_of(base)]
            if definers and not any(map(is_heats, definers)):
                continue
        yield f'{owner}.{name}'


def test_the_installed_heat_keeps_the_contract():
    assert list(contract.problems()) == []


def test_the_table_holds_what_we_override_or_use_and_no_more():
    overridden = {
        (f'{stock.__module__.removeprefix("heat.engine.")}:{stock.__name__}', name)
        for _, stock, name in overrides()
    }
    used = {
        name
        for module in ENGINE
        for _, name, _ in private_uses(ast.parse(SOURCES[module]))
    }
    assert overridden - TABLE == set()
    assert used - {name for _, name in TABLE} == set()
    assert {name for _, name in TABLE - overridden} - used == set()


def test_each_override_takes_all_of_the_stock_arguments():
    for ours, stock, name in overrides():
        arguments = inspect.signature(getattr(stock, name)).parameters
        inspect.signature(getattr(ours, name)).bind(*arguments)


def test_only_the_engine_package_touches_private_names():
    found = {
        module: list(trespasses(module, SOURCES[module]))
        for module in SOURCES.keys() - ENGINE
    }
    assert {module: uses for module, uses in found.items() if uses} == {}


@pytest.mark.parametrize(
    'line',
    [
        'self._data = None',
        'self._build_nics([])',
        'self._unheard_of()',
        'self.t._old_ports',
        'super()._build_nics([])',
        'getattr(self, "_data")',
        'from heat.engine.resource import _register_class',
    ],
)
def test_a_trespass_is_seen(line):
    source = f'class Instance:\n def method(self):\n  self._old_ports\n  {line}'
    assert len(list(trespasses('heat_plugins.resources.instance', source))) == 1


def test_a_changed_heat_is_described(monkeypatch):
    monkeypatch.delattr(resource.Resource, '_load_data')
    monkeypatch.setattr(resource.Resource, '_add_event', lambda self, why, n=1: None)

    def constructor(self):
        self._properties = self._metadata = self._dep_names = self._all_dep_attrs = None

    monkeypatch.setattr(rsrc_defn.ResourceDefinition, '__init__', constructor)
    monkeypatch.setitem(contract.PRIVATE_NAMES, 'gone:Class', {})
    monkeypatch.setitem(contract.PRIVATE_NAMES, 'resource:Gone', {})
    assert list(contract.problems()) == [
        'Resource._add_event is (why, n=), not (action, status, reason)',
        'Resource._load_data is missing',
        'ResourceDefinition._rendering is missing',
        'heat.engine.gone:Class is missing',
        'heat.engine.resource:Gone is missing',
    ]
