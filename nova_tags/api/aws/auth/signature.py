"""Reads a request's signature, and refuses what Keystone would let through.

Keystone checks the signature itself. It accepts versions 0 and 1, dates that are
missing or in the future, and parameters that the signature does not cover.
"""

import contextlib
import dataclasses
import datetime
import functools
import hashlib
import re
from collections.abc import Collection
from typing import Any
from urllib import parse

import webob
from oslo_utils import timeutils

from nova_tags.api.aws import faults, form
from nova_tags.api.aws.message import Message
from nova_tags.model import errors

MAX_CLOCK_SKEW = datetime.timedelta(minutes=15)
# As long as a Timestamp lasts, from a clock that is as far ahead as it may be.
MAX_EXPIRES_AHEAD = 2 * MAX_CLOCK_SKEW
# Such a body is decoded before its sender is known. Keystone takes no larger one.
MAX_BODY_WITHOUT_HEADER = 512 * 1024
MAX_PRESIGNED_SECONDS = 7 * 24 * 3600

_V4 = 'AWS4-HMAC-SHA256'
_V4_FIELDS = ('Credential', 'SignedHeaders', 'Signature')
_V4_DATE = re.compile(r'[0-9]{8}T[0-9]{6}Z')
_V4_CREDENTIAL = re.compile(
    r'(?P<key>[^/\s,=]+)/(?P<date>[0-9]{8})/[^/\s,=]*/[^/\s,=]*/aws4_request'
)
_V4_SIGNED_HEADERS = re.compile(r'[a-z0-9_.-]+(;[a-z0-9_.-]+)*')
_V2_PARAMETERS = {
    'AWSAccessKeyId',
    'Expires',
    'SecurityToken',
    'Signature',
    'SignatureMethod',
    'SignatureVersion',
    'Timestamp',
}

Parameters = dict[str, str]


@dataclasses.dataclass(frozen=True)
class SignedRequest:
    message: Message
    # What Keystone needs to check the signature.
    credentials: dict[str, Any] = dataclasses.field(repr=False)


def read(request: webob.Request, body: bytes) -> SignedRequest:
    in_url = form.decode(request.query_string.encode('latin-1'))
    has_header = bool(request.headers.get('Authorization'))
    if not has_header and len(body) > MAX_BODY_WITHOUT_HEADER:
        if b'Signature' not in body and not in_url:
            raise _unsigned()
        raise errors.TooLarge(
            f'Without Signature Version 4, a request body can have at most '
            f'{MAX_BODY_WITHOUT_HEADER} bytes'
        )

    @functools.cache
    def everything() -> Parameters:
        parameters: Parameters = {}
        for name, value in in_url + (form.decode(body) if _has_form(request) else []):
            # Keystone takes a dictionary, and would check only one of the two.
            if name in parameters:
                raise form.given_twice(name)
            parameters[name] = value
        if has_header + sum(_claims(parameters)) > 1:
            raise _refused('The request mixes several ways of signing')
        return parameters

    # A header signs a POST's body by its hash, so that need not be decoded yet.
    is_post = request.method == 'POST'
    parameters = {} if has_header and is_post and not in_url else everything()
    is_presigned, is_version_2 = _claims(parameters)
    if is_version_2:
        credentials = _version_2(request, parameters)
    elif not (has_header or is_presigned):
        raise _unsigned()
    elif is_post and in_url:
        raise _refused(
            'Signature Version 4 cannot be checked for parameters in the URL of a '
            'POST. Put them in the body, or use GET.'
        )
    elif has_header:
        credentials = _version_4_header(request, parameters, body)
    else:
        credentials = _version_4_presigned(request, parameters, body)
    message = Message(
        {
            name: value
            for name, value in credentials.get('headers', {}).items()
            if name.islower()
        },
        body if 'body_hash' in credentials else b'',
        lambda: {
            name: value
            for name, value in everything().items()
            if not any(_claims([name]))
        },
    )
    return SignedRequest(
        message, {**credentials, 'verb': request.method, 'host': request.host.lower()}
    )


def _claims(names: Collection[str]) -> tuple[bool, bool]:
    """Tell whether parameters are those of a presigned URL, and of version 2."""
    return (
        any(name.startswith('X-Amz-') for name in names),
        not _V2_PARAMETERS.isdisjoint(names),
    )


def _has_form(request: webob.Request) -> bool:
    # Clients label a form in many ways or not at all, but AWS's other bodies in one.
    is_amazons = request.content_type.startswith('application/x-amz-')
    return request.method == 'POST' and not is_amazons


def _version_2(request: webob.Request, parameters: Parameters) -> dict[str, Any]:
    _require(parameters, 'AWSAccessKeyId', 'Signature', 'SignatureVersion')
    if parameters['SignatureVersion'] != '2':
        raise _refused('Only signature versions 2 and 4 are accepted')
    if parameters.get('SignatureMethod') != 'HmacSHA256':
        raise _refused('SignatureMethod must be HmacSHA256')
    if ('Timestamp' in parameters) == ('Expires' in parameters):
        raise _incomplete('The request needs either Timestamp or Expires')
    if 'Timestamp' in parameters:
        _check_age(_moment(parameters['Timestamp']))
    else:
        expires_at = _moment(parameters['Expires'])
        _check_expiry(expires_at)
        # Keystone never reads Expires, so nothing else would end a replay.
        if expires_at > timeutils.utcnow() + MAX_EXPIRES_AHEAD:
            raise faults.Fault(
                'RequestExpired', 'Expires can be at most 30 minutes ahead'
            )
    signed = dict(parameters)
    return {
        'access': parameters['AWSAccessKeyId'],
        'signature': signed.pop('Signature'),
        'path': _path(request),
        'params': signed,
    }


def _version_4_header(
    request: webob.Request, parameters: Parameters, body: bytes
) -> dict[str, Any]:
    algorithm, _, rest = request.headers['Authorization'].partition(' ')
    fields = {
        name: value
        for name, _, value in (part.strip().partition('=') for part in rest.split(','))
    }
    _require(fields, *_V4_FIELDS)
    date = request.headers.get('X-Amz-Date')
    with contextlib.suppress(ValueError, OverflowError):
        date = date or (request.date and f'{request.date:%Y%m%dT%H%M%SZ}')
    if not date:
        raise _incomplete('The request needs an X-Amz-Date or a Date header')
    credentials = _version_4(request, body, algorithm, fields, date)
    # Keystone reads these two by exactly these names.
    credentials['headers']['X-Amz-Date'] = date
    credentials['headers']['Authorization'] = (
        f'{_V4} Credential={fields["Credential"]},'
        f'SignedHeaders={fields["SignedHeaders"]}'
    )
    # A POST's parameters are covered by the hash of its body.
    return {**credentials, 'params': parameters if request.method == 'GET' else {}}


def _version_4_presigned(
    request: webob.Request, parameters: Parameters, body: bytes
) -> dict[str, Any]:
    if request.method != 'GET':
        raise _refused('A presigned request must be a GET')
    _require(
        parameters, *(f'X-Amz-{name}' for name in ('Algorithm', 'Date', *_V4_FIELDS))
    )
    fields = {name: parameters[f'X-Amz-{name}'] for name in _V4_FIELDS}
    date = parameters['X-Amz-Date']
    credentials = _version_4(request, body, parameters['X-Amz-Algorithm'], fields, date)
    seconds = parameters.get('X-Amz-Expires', str(MAX_PRESIGNED_SECONDS))
    if not re.fullmatch('[0-9]{1,6}', seconds) or int(seconds) > MAX_PRESIGNED_SECONDS:
        raise _incomplete(f'X-Amz-Expires must be from 0 to {MAX_PRESIGNED_SECONDS}')
    _check_expiry(_moment(date) + datetime.timedelta(seconds=int(seconds)))
    signed = dict(parameters)
    del signed['X-Amz-Signature']
    return {**credentials, 'params': signed}


def _version_4(
    request: webob.Request, body: bytes, algorithm: str, fields: Parameters, date: str
) -> dict[str, Any]:
    if algorithm != _V4:
        raise _refused(f'The signing algorithm must be {_V4}')
    if not _V4_DATE.fullmatch(date):
        raise _incomplete('X-Amz-Date must have the form YYYYMMDDTHHMMSSZ')
    _check_age(_moment(date))
    scope = _V4_CREDENTIAL.fullmatch(fields['Credential'])
    if not scope or not date.startswith(scope['date']):
        raise _incomplete(
            'Credential must be KEY/DATE/REGION/SERVICE/aws4_request, with the '
            "request's date"
        )
    names = fields['SignedHeaders'].split(';')
    if not _V4_SIGNED_HEADERS.fullmatch(fields['SignedHeaders']) or 'host' not in names:
        raise _incomplete('SignedHeaders must be lower-case names, host among them')
    if not all(name in request.headers for name in names):
        raise _refused('A header that was signed is missing from the request')
    return {
        'access': scope['key'],
        'signature': fields['Signature'],
        # Version 4 encodes the path once more than it is on the wire.
        'path': parse.quote(_path(request)),
        'headers': {name: ' '.join(request.headers[name].split()) for name in names},
        'body_hash': hashlib.sha256(body).hexdigest(),
    }


def _path(request: webob.Request) -> str:
    # From the bytes, which need not be the UTF-8 that WebOb insists on.
    path = request.environ.get('SCRIPT_NAME', '') + request.environ.get('PATH_INFO', '')
    return parse.quote(path, safe=webob.request.PATH_SAFE, encoding='latin-1')


def _require(given: Parameters, *names: str) -> None:
    if missing := [name for name in names if not given.get(name)]:
        raise _incomplete(f'The signature lacks {", ".join(missing)}')


def _moment(text: str) -> datetime.datetime:
    try:
        return timeutils.normalize_time(timeutils.parse_isotime(text))
    except (ValueError, OverflowError):
        raise _incomplete(f'The date {errors.quoted(text)} is not valid') from None


def _check_age(signed_at: datetime.datetime) -> None:
    now = timeutils.utcnow()
    if abs(now - signed_at) > MAX_CLOCK_SKEW:
        raise faults.Fault(
            'RequestExpired',
            f'The request is dated {signed_at:%FT%TZ}, over 15 minutes from the '
            f"server's time, {now:%FT%TZ}",
        )


def _check_expiry(expires_at: datetime.datetime) -> None:
    if expires_at < timeutils.utcnow():
        raise faults.Fault(
            'RequestExpired', f'The request expired at {expires_at:%FT%TZ}'
        )


def _unsigned() -> faults.Fault:
    return faults.Fault('MissingAuthenticationToken', 'The request is not signed')


def _incomplete(message: str) -> faults.Fault:
    return faults.Fault('IncompleteSignature', message)


def _refused(message: str) -> faults.Fault:
    return faults.Fault('AuthFailure', message)
