"""Our parser and writer are the inverses of botocore's serializer and parser."""

import datetime

import pytest
from botocore import parsers, serialize, utils
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from nova_tags.api.aws import faults, form, values
from nova_tags.api.aws.protocols import document, model, query
from nova_tags.model import rules

ACTIONS = [
    'CreateTags',
    'DeleteTags',
    'DescribeTags',
    'DescribeInstances',
    'DescribeVolumes',
    'DescribeSnapshots',
    'DescribeImages',
    'DescribeRegions',
    'DescribeAvailabilityZones',
]
ANY_TEXT = st.text(st.characters(codec='utf-8'), max_size=12)
XML_TEXT = ANY_TEXT.map(lambda text: rules.UNSTORABLE.sub('\r&<', text))
TIMES = st.datetimes(datetime.datetime(1971, 1, 1), timezones=st.just(datetime.UTC))


def values_of(shape, text):
    if shape.type_name == 'structure':
        members = {name: values_of(each, text) for name, each in shape.members.items()}
        # An empty structure has no form in a query.
        return st.fixed_dictionaries({}, optional=members).filter(bool)
    if shape.type_name == 'list':
        return st.lists(values_of(shape.member, text), min_size=1, max_size=2)
    return {
        'string': text,
        'boolean': st.booleans(),
        'timestamp': TIMES.map(lambda time: time.replace(microsecond=0)),
    }.get(shape.type_name, st.integers(-(2**31), 2**31))


def parse_response(body, shape, status=200):
    response = {'body': body, 'headers': {}, 'status_code': status}
    return parsers.create_parser('ec2').parse(response, shape)


@pytest.mark.parametrize('action', ACTIONS)
@settings(max_examples=40)
@given(data=st.data())
def test_requests_round_trip(action, data):
    operation = model.load('ec2').operation_model(action)
    arguments = data.draw(values_of(operation.input_shape, ANY_TEXT))
    serializer = serialize.create_serializer('ec2', include_validation=False)
    body = serializer.serialize_to_request(arguments, operation)['body']
    parameters = dict(form.decode(utils.percent_encode_sequence(body).encode()))
    del parameters['Action'], parameters['Version']
    assert query.arguments(operation.input_shape, parameters) == arguments


@pytest.mark.parametrize('action', ACTIONS[2:])
@settings(max_examples=20, suppress_health_check=list(HealthCheck))
@given(data=st.data())
def test_answers_round_trip(action, data):
    operation = model.load('ec2').operation_model(action)
    result = data.draw(values_of(operation.output_shape, XML_TEXT))
    body = document.answer(operation, '2016-11-15', 'req-1', result).read()
    parsed = parse_response(body, operation.output_shape)
    assert parsed.pop('ResponseMetadata')['RequestId'] == 'req-1'
    assert parsed == result


@pytest.mark.parametrize(
    ('tag', 'inside'),
    [
        ({'Key': '%s', 'Value': '100%'}, '<key>%s</key><value>100%</value>'),
        ({'Key': 'a&b', 'Value': ''}, '<key>a&amp;b</key><value></value>'),
        ({'Key': 'k', 'Value': None}, '<key>k</key>'),
        ({'Key': 'k', 'ForFilters': 1}, '<key>k</key>'),
        ({}, ''),
    ],
)
def test_an_item_holds_its_known_members_as_text(tag, inside):
    shape = model.load('ec2').shape_for('Tag')
    assert document.element(shape, 'item', tag) == f'<item>{inside}</item>'


@given(st.lists(st.tuples(XML_TEXT | st.just('%s'), XML_TEXT)), st.integers(0, 450))
def test_a_table_is_written_as_its_items_are(rows, plain_rows):
    table = values.Table(('Key', 'Value'), [('k', 'v')] * plain_rows + rows)
    shape = model.load('ec2').shape_for('TagList')
    written = document.element(shape, 'tagSet', table)
    assert written == document.element(shape, 'tagSet', list(table))
    assert written.count('<item>') == plain_rows + len(rows)


@given(st.text(st.characters(), min_size=1))
def test_any_message_makes_a_readable_error(message):
    parsed = parse_response(document.error('Code', message, 'req-1'), None, 400)
    assert parsed['Error'] == {
        'Code': 'Code',
        'Message': rules.UNSTORABLE.sub('\ufffd', message),
    }


def parse(action, text):
    shape = model.load('ec2').operation_model(action).input_shape
    return query.arguments(shape, dict(form.decode(text.encode())))


def test_list_members_follow_their_numbers_which_may_have_gaps_or_be_absent():
    assert parse('CreateTags', 'ResourceId.10=c&ResourceId.2=b&ResourceId.0=a') == {
        'Resources': ['a', 'b', 'c']
    }
    assert parse('DescribeTags', 'Filter.1.Name=key&Filter.1.Value=010') == {
        'Filters': [{'Name': 'key', 'Values': ['010']}]
    }


@pytest.mark.parametrize(
    ('text', 'code'),
    [
        ('Filters.1.Name=a', 'UnknownParameter'),
        ('Filter.1=a', 'UnknownParameter'),
        ('Filter=a', 'UnknownParameter'),
        ('Filter.x.Name=a', 'UnknownParameter'),
        ('Filter.-1.Name=a', 'UnknownParameter'),
        ('Filter.1.Name.1=a', 'UnknownParameter'),
        ('=a', 'UnknownParameter'),
        ('Filter.999999999.Name=a', 'InvalidParameterValue'),
        ('MaxResults=five', 'InvalidParameterValue'),
        ('MaxResults=' + '9' * 5000, 'InvalidParameterValue'),
        ('DryRun=maybe', 'InvalidParameterValue'),
        ('Filter.1.Name=a&Filter.01.Name=b', 'MalformedQueryString'),
        ('NextToken=%FF', 'MalformedQueryString'),
        ('a=&' * 4000, 'MalformedQueryString'),
    ],
    ids=lambda text: text[:30],
)
def test_bad_parameters(text, code):
    with pytest.raises(faults.Fault) as caught:
        parse('DescribeTags', text)
    assert caught.value.code == code
