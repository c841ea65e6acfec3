import pytest

from nova_tags import client
from nova_tags.client import billing, records
from nova_tags.model import meters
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


def test_a_bill_is_shared_out_by_cost_or_else_by_vcpu_hours():
    usage = [
        hours(None, 1, 5, 0, 0),
        hours('cpu', 1, 4, 0, 0),
        hours('ram', 1, 1, 20, 100),
    ]
    rates = billing.rates(b'vcpu_hours: 2\nram_gb_hours: .5\ndisk_gb_hours: 1e-1')
    assert [(each.hours.value, *each[1:]) for each in billing.bill(usage, rates)] == [
        ('ram', 22, 0.55),
        ('cpu', 8, 0.2),
        (None, 10, 0.25),
    ]
    assert [each.share for each in billing.bill(usage)] == [0.4, 0.1, 0.5]
    assert billing.bill([hours(None, 0, 0, 0, 0)], rates)[0].share == 0


def hours(value, *amounts):
    return records.Hours(value, dict(zip(meters.METERS, amounts, strict=True)))
