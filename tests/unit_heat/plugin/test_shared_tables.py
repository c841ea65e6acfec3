"""The tables that ``stack preflight`` reads say exactly what the plugin does."""

import pytest
from heat.common import exception
from heat.engine import properties
from heat.engine.cfn import template as cfn
from heat.engine.hot import template as hot

from heat_plugins import catalog
from heat_plugins.references import resolver
from heat_plugins.resources.tagged_types import TAGGED_TYPES
from nova_tags.model import heat, heat_functions


@pytest.fixture
def overridden():
    types = catalog.resource_mapping()
    del types[heat.AUTOMATIC_TAGS_TYPE]
    return types


def stock_class(ours):
    return next(
        base
        for base in ours.__mro__
        if base.__module__.startswith('heat.engine.resources.')
        and 'properties_schema' in vars(base)
    )


def without_empty(names_by_type):
    return {name: set(names) for name, names in names_by_type.items() if names}


def stock_properties(ours):
    """Some types declare Tags, but say that its entries are not implemented."""
    schemas = stock_class(ours).properties_schema
    tags = schemas.get(heat.AWS_TAGS)
    if tags and not (tags.implemented and tags.schema[0].implemented):
        return schemas.keys() - {heat.AWS_TAGS}
    return schemas.keys()


def test_the_added_properties(overridden):
    found = {
        name: ours.properties_schema.keys() - stock_properties(ours)
        for name, ours in overridden.items()
    }
    names = {*overridden, *heat.TAGGABLE_TYPES, *heat._OTHER_ADDED_PROPERTIES}
    declared = {name: heat.added_properties(name) for name in names}
    assert without_empty(found) == without_empty(declared)


def test_the_types_whose_stock_tags_must_be_empty(overridden):
    def accepts(ours, tags):
        schema = stock_class(ours).properties_schema.get(heat.AWS_TAGS)
        schemas = {heat.AWS_TAGS: schema} if schema else {}
        try:
            properties.Properties(schemas, {heat.AWS_TAGS: tags}).validate()
        except exception.StackValidationFailed:
            return False
        return True

    found = {
        name
        for name, ours in overridden.items()
        if accepts(ours, []) and not accepts(ours, [{'Key': 'a', 'Value': '1'}])
    }
    assert found == set(heat.TYPES_WITH_EMPTY_STOCK_TAGS)


def test_the_added_attributes(overridden):
    found = {
        name: ours.attributes_schema.keys()
        - {*stock_class(ours).attributes_schema, 'show'}
        for name, ours in overridden.items()
    }
    assert without_empty(found) == without_empty(heat.ADDED_ATTRIBUTES)


def test_the_cross_stack_references(overridden):
    def reference_properties(ours):
        bare = object.__new__(ours)
        members = [
            getattr(bare, name) for name in dir(ours) if name.endswith('_reference')
        ]
        return [
            member.property_name
            for member in members
            if isinstance(member, resolver.Reference)
        ]

    found = {name: reference_properties(ours) for name, ours in overridden.items()}
    assert without_empty(found) == without_empty(heat.CROSS_STACK_REFERENCES)


def test_the_types_with_stock_tags(overridden):
    assert set(heat.TYPES_WITH_STOCK_TAGS) == {
        name
        for name, ours in overridden.items()
        if heat.AWS_TAGS in stock_properties(ours)
    }


def test_the_types_with_metadata_copies():
    found = {name for name, row in TAGGED_TYPES.items() if row.metadata_api}
    assert found == set(heat.TYPES_WITH_METADATA_COPIES)


def test_the_names_of_heats_functions():
    versions = [
        version
        for module in (hot, cfn)
        for version in vars(module).values()
        if isinstance(version, type) and hasattr(version, 'functions')
    ]
    names = {name for version in versions for name in version.functions}
    assert names == heat_functions.ALL
