"""Names and values in a URL or a form, which signatures and protocols both use."""

from urllib import parse

from nova_tags.api.aws import faults
from nova_tags.model import errors

# DeleteTags with 1,000 resources and 1,000 tags needs a little over 3,000.
MAX_PARAMETERS = 4000
# Decoding takes 80 times a parameter's length in memory. None needs a third of this.
MAX_PARAMETER_LENGTH = 16 * 1024


def decode(encoded: bytes) -> list[tuple[str, str]]:
    if encoded.count(b'&') >= MAX_PARAMETERS:
        raise faults.Fault(
            'MalformedQueryString',
            f'A request can have at most {MAX_PARAMETERS} parameters',
        )
    if max(map(len, encoded.split(b'&'))) > MAX_PARAMETER_LENGTH:
        raise faults.Fault(
            faults.INVALID_VALUE,
            f'A parameter can have at most {MAX_PARAMETER_LENGTH} bytes, as it is sent',
        )
    try:
        return parse.parse_qsl(
            encoded.decode(), keep_blank_values=True, errors='strict'
        )
    except UnicodeError:
        raise faults.Fault(
            'MalformedQueryString', 'The parameters are not valid UTF-8'
        ) from None


def given_twice(name: str) -> faults.Fault:
    return faults.Fault(
        'MalformedQueryString', f'The parameter {errors.quoted(name)} is given twice'
    )
