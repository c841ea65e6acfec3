import itertools

import pytest
from oslo_config import cfg

from heat_plugins import catalog, conf


@pytest.fixture
def types_with():
    def load(*features):
        cfg.CONF.set_override('features', list(features), conf.GROUP)
        return catalog.resource_mapping()

    yield load
    cfg.CONF.clear_override('features', conf.GROUP)


def packages_in(kind):
    return {
        each.__module__.split('.')[1]
        for each in kind.__mro__[1:-1]
        if '.' in each.__module__
    }


def test_with_no_feature_no_type_is_overridden(types_with):
    assert types_with() == {}


def test_tags_can_be_had_without_the_rest(types_with):
    types = types_with('tags')
    assert not {'OS::Neutron::RouterGateway', 'AWS::IAM::User'} & types.keys()
    assert 'indexing' not in packages_in(types['OS::Heat::ResourceGroup'])
    schema = types['AWS::AutoScaling::AutoScalingGroup'].properties_schema
    assert schema['Tags'].update_allowed
    assert not schema['AvailabilityZones'].update_allowed


@pytest.mark.parametrize(
    'features',
    [
        each
        for size in (1, 2, 3)
        for each in itertools.combinations(conf.FEATURES[1:], size)
    ],
)
def test_without_tags_no_type_has_any_part_of_them(types_with, features):
    types = types_with(*features)
    assert types and 'OS::Nova::Server' not in types
    assert not any('tagging' in packages_in(each) for each in types.values())


def test_a_misspelt_feature_is_refused(types_with):
    with pytest.raises(ValueError, match='tags, index, references, zones'):
        types_with('tag')


def test_a_template_in_a_types_place_needs_no_attribute_of_ours(types_with):
    added = set()
    for name, kind in types_with(*conf.FEATURES).items():
        if name.startswith('NovaTags::'):
            continue
        stock = next(
            each
            for each in kind.__mro__
            if each.__module__.startswith('heat.engine.resources.')
        )
        ours = kind.attributes_schema.keys() - {*stock.attributes_schema, 'show'}
        assert not ours & kind.attributes_schema.copy().keys()
        added |= ours
    assert added == {'Arn', 'GroupName', 'group_name'}
