import pytest

from nova_tags import client
from nova_tags.client import billing, records
from nova_tags.osc import policy_files

POLICY = {
    'resource_types': ['instance'],
    'keys': {
        'no': {'required': True, 'values': ['007', 'no', '1.10'], 'default': '007'},
        '1': {'protected': False},
        'env': {},
    },
}
YAML = """\
resource_types: [server]
keys:
  no: {required: yes, values: [007, no, 1.10], default: 007}
  1: {protected: False}
  env:
"""
JSON = """{
\t"resource_types": ["instance"],
\t"keys": {"no": {"required": true, "values": ["007", "no", 1.10], "default": "007"},
\t"1": {"protected": false}, "env": {}}}"""
ENDLESS = 'a0: &a0 [x]\n' + ''.join(
    f'a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n' for n in range(40)
)


@pytest.mark.parametrize(
    'text', [YAML, JSON, '\ufeff' + YAML.replace('\n', '\r\n')], ids=range(3)
)
def test_a_policys_keys_and_values_are_the_text_that_was_written(text):
    assert policy_files.parse(text.encode()) == POLICY


@pytest.mark.parametrize(
    ('text', 'message'),
    [
        ('', 'must hold fields'),
        ('- a', 'must hold fields'),
        ('keys:\n  a: {}\n  a: {}', "gives 'a' twice"),
        ('{"mode": 1, "mode": 2}', "gives 'mode' twice"),
        ('mode: audit\nprojects: [*]', '(?s)neither YAML nor JSON.*line 2'),
        ('a: &a [*a]', 'neither YAML nor JSON'),
        (ENDLESS, 'With its aliases'),
    ],
    ids=range(7),
)
def test_a_bad_file_is_refused_with_the_cause(text, message):
    with pytest.raises(client.InvalidInput, match=message):
        policy_files.parse(text.encode())


@pytest.mark.parametrize(
    ('text', 'message'),
    [
        ('currency: EUR', 'no price'),
        ('cpu: 1', "'cpu' has no meaning"),
        *(
            (f'vcpu_hours: {price}', 'must be a number')
            for price in ('0,02', '-1', 'nan', '$1', '', '[1]')
        ),
    ],
)
def test_bad_rates_are_refused_with_the_cause(text, message):
    with pytest.raises(client.InvalidInput, match=message):
        billing.rates(text.encode())


def test_a_report_is_shared_out_by_cost_or_else_by_vcpu_hours():
    rows = [
        {'value': None, 'vcpu_hours': 5, 'unrounded_cost': '10'},
        {'value': 'cpu', 'vcpu_hours': 4, 'unrounded_cost': '8'},
        {'value': 'ram', 'vcpu_hours': 1, 'unrounded_cost': '22'},
    ]

    def shares():
        lines = billing.with_shares(map(records.Hours.from_row, rows))
        return [(line.hours.value, line.share) for line in lines]

    assert shares() == [('ram', 0.55), ('cpu', 0.2), (None, 0.25)]
    for row in rows:
        del row['unrounded_cost']
    assert shares() == [('cpu', 0.4), ('ram', 0.1), (None, 0.5)]
