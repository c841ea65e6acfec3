import pytest

from nova_tags.client import arguments, hints, type_names


@pytest.mark.parametrize(
    ('typed', 'meant'),
    [
        ('env=prod,team=blue', '--tag env=prod --tag team=blue'),
        ('env=prod; team = blue', '--tag env=prod --tag team=blue'),
        ('env=prod team=blue', '--tag env=prod --tag team=blue'),
        ('owner = ann lee', "--tag 'owner=ann lee'"),
    ],
)
def test_a_tag_that_was_probably_meant_otherwise(typed, meant):
    (hint,) = hints.about_tags([arguments.tag(typed)], '--tag')
    assert hint.endswith(f'Did you mean {meant} ?')


OFF_HOURS = 'maid_offhours=off=(M-F,3);on=(M-F,7);tz=Europe/Berlin'


@pytest.mark.parametrize(
    'typed', ['a=b', 'a=', 'a=b=c', 'zones=a,b', 'a b=c d', OFF_HOURS]
)
def test_an_ordinary_tag_gets_no_hint(typed):
    assert not list(hints.about_tags([arguments.tag(typed)]))


@pytest.mark.parametrize(
    ('typed', 'meant'),
    [
        ('env=prod', '--key env'),
        ('fl*', '--key flavor --key fleet'),
        ('ENV', '--key env'),
        ('env,fleet', '--key env --key fleet'),
        ('flavour', '--key flavor'),
    ],
)
def test_a_key_that_nothing_has(typed, meant):
    held = ['env', 'flavor', 'fleet']
    (hint,) = hints.about_absent_keys([typed, 'env'], held, '--key')
    assert hint.endswith(f'Did you mean {meant} ?')


def test_an_odd_key_that_is_there_gets_no_hint():
    assert not list(hints.about_absent_keys(['a=b', 'fl*'], ['a=b', 'fl*']))


def test_a_twin_in_another_case_is_noticed_only_as_it_appears():
    assert "beside 'env'" in next(hints.about_twin_keys(['Env'], ['env']))
    assert not list(hints.about_twin_keys(['Env'], ['env', 'Env']))


def test_types_go_by_openstacks_names_too():
    typed = ['Server', 'network', 'port', 'router', 'floating ip', 'security_group']
    assert type_names.resolve_all(typed) == [
        *('instance', 'vpc', 'network-interface', 'route-table', 'elastic-ip'),
        'security-group',
    ]
    assert type_names.resolve_all(['volume', 'all']) is None
