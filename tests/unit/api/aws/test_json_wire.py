import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nova_tags.api.aws import faults
from nova_tags.api.aws.protocols import aws_json, model
from nova_tags.model import errors

SHAPE = (
    model.load('resourcegroupstaggingapi').operation_model('GetResources').input_shape
)
NAMES = st.sampled_from([*SHAPE.members, 'Key', 'Values'])
ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(NAMES, inner, max_size=2)
    ),
)


def test_a_null_is_as_good_as_absent():
    body = b'{"TagFilters": [{"Key": "k", "Values": null}], "TagsPerPage": null}'
    assert aws_json.parse(SHAPE, body) == {'TagFilters': [{'Key': 'k'}]}


@pytest.mark.parametrize(
    ('body', 'said'),
    [
        (b'[]', 'must be of type structure'),
        (b'{"TagsPerPage": true}', 'must be of type integer'),
        (b'{"tagFilters": []}', 'not recognized'),
        (b'{"ResourceARNList": []}', 'at least 1'),
        (b'{"TagFilters": [{"Key": "%s"}]}' % (b'k' * 129), 'at most 128'),
        (b'\xff', 'not valid JSON'),
        (b'[' * 100_000, 'not valid JSON'),
    ],
    ids=lambda each: each[:20],
)
def test_bad_bodies(body, said):
    with pytest.raises((errors.InvalidInput, faults.Fault), match=said):
        aws_json.parse(SHAPE, body)


@given(ANY_JSON)
def test_any_json_is_either_refused_or_kept_but_for_its_nulls(document):
    try:
        parsed = aws_json.parse(SHAPE, json.dumps(document).encode())
    except errors.InvalidInput:
        return
    assert parsed.keys() == {key for key, each in document.items() if each is not None}
