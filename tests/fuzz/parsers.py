"""Fuzzes the parsers of queries, JSON, signatures, filters, ids and page markers.

Anything but one of our own refusals would be a 500, and libFuzzer reports hangs.
"""

import sys

import atheris
import webob

with atheris.instrument_imports(include=['nova_tags']):
    from nova_tags.api.aws import faults, form
    from nova_tags.api.aws.auth import signature
    from nova_tags.api.aws.protocols import aws_json, document, model, query
    from nova_tags.model import errors, filters, ids, paging

ACTIONS = [
    'CreateTags',
    'DeleteTags',
    'DescribeTags',
    'DescribeInstances',
    'DescribeImages',
]
# Pieces of valid requests, which get the fuzzer past the first checks.
WORDS = [
    *(
        'Filter',
        'Name',
        'Value',
        'Tag',
        'Key',
        'ResourceId',
        'MaxResults',
        'DryRun',
        '.1',
        '.',
        '=',
        '&',
        '%',
    ),
    'AWSAccessKeyId=a&Signature=b&SignatureVersion=2&SignatureMethod=HmacSHA256&',
    'X-Amz-Algorithm=AWS4-HMAC-SHA256&X-Amz-SignedHeaders=host&X-Amz-Signature=b&X-Amz-Credential=',
    'AWS4-HMAC-SHA256 SignedHeaders=host, Signature=b, Credential=',
    *(
        'Expires=',
        'Timestamp=',
        'X-Amz-Date=',
        'X-Amz-Expires=',
        '/r/ec2/aws4_request',
        '99991231T235959Z',
        '0001-01-01',
    ),
]


def phrase(data, words=WORDS, most=12):
    pieces = (
        data.PickValueInList(words)
        if data.ConsumeBool()
        else data.ConsumeBytes(data.ConsumeIntInRange(0, 9)).decode('latin-1')
        for _ in range(data.ConsumeIntInRange(0, most))
    )
    return ''.join(pieces)


def fuzz_query(data):
    shape = model.load('ec2').operation_model(data.PickValueInList(ACTIONS)).input_shape
    query.arguments(shape, dict(form.decode(phrase(data).encode('latin-1'))))


def fuzz_signature(data):
    request = webob.Request.blank('/', method=data.PickValueInList(['GET', 'POST']))
    for name in (
        'QUERY_STRING',
        'HTTP_AUTHORIZATION',
        'HTTP_X_AMZ_DATE',
        'HTTP_DATE',
        'PATH_INFO',
    ):
        request.environ[name] = phrase(data)
    signature.read(request, phrase(data).encode('latin-1'))


def fuzz_json(data):
    action = data.PickValueInList(['GetResources', 'GetTagValues', 'TagResources'])
    shape = model.load('resourcegroupstaggingapi').operation_model(action).input_shape
    words = [*(f'"{name}":' for name in (*shape.members, 'Key', 'Values')), *'{}[]",1']
    aws_json.parse(shape, phrase(data, words, 24).encode('latin-1'))


def fuzz_filter(data):
    given = filters.Filter('tag' + data.ConsumeUnicode(8), [data.ConsumeUnicode(600)])
    filters.check_limits([given])
    filters.tag_condition(given).matches(
        data.ConsumeUnicode(128), data.ConsumeUnicode(256)
    )


def fuzz_id_and_marker(data):
    text = data.ConsumeUnicode(200)
    ids.parse(text)
    paging.decode(text, 4)


def one_input(raw):
    data = atheris.FuzzedDataProvider(raw)
    try:
        data.PickValueInList(
            [fuzz_query, fuzz_json, fuzz_signature, fuzz_filter, fuzz_id_and_marker]
        )(data)
    except (faults.Fault, errors.TagError) as refusal:
        document.error('Code', str(refusal), 'req-1')


if __name__ == '__main__':
    atheris.Setup(sys.argv, one_input)
    atheris.Fuzz()
