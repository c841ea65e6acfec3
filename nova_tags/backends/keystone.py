"""Has Keystone check each request's signature, so a deleted key stops at once."""

import json
import re
from typing import Any

from keystoneauth1 import access, exceptions, session

from nova_tags.backends import cloud, services
from nova_tags.model import errors

# Keystone fails with a 500, not a 401, on some text that could never be valid.
_PLAUSIBLE = re.compile(r'[!-~]{1,255}')


def authenticate(
    connections: cloud.Cloud,
    credentials: dict[str, Any],
    request_id: str,
    budget: cloud.Budget,
) -> access.AccessInfo:
    if not all(
        _PLAUSIBLE.fullmatch(credentials[name]) for name in ('access', 'signature')
    ):
        raise errors.BadSignature
    # Compact, because Keystone limits a body's size and version 2 fills it.
    body = json.dumps(
        {'credentials': credentials}, ensure_ascii=False, separators=(',', ':')
    ).encode()
    with connections.calling(services.KEYSTONE, budget) as http:
        if not connections.login:
            raise exceptions.MissingAuthPlugin('[keystone_authtoken] has no auth_type.')
        http.auth = connections.login
        ours = connections.login.get_access(http)
        if not (url := connections.location(services.KEYSTONE).url(ours)):
            raise exceptions.EndpointNotFound('The catalog lists no identity service.')
        response = _post(http, url, body, request_id)
        if response.status_code == 401 and _renew_login(http, url):
            response = _post(http, url, body, request_id)
        return _token(response)


def has_access_rules(token: access.AccessInfo) -> bool:
    # An empty list is rules too: it allows nothing.
    return isinstance(getattr(token, 'application_credential_access_rules', None), list)


def _post(http: session.Session, url: str, body: bytes, request_id: str) -> Any:
    return cloud.send_with_retry(
        http,
        f'{url}/ec2tokens',
        'POST',
        data=body,
        headers={'Content-Type': 'application/json'},
        global_request_id=request_id,
        raise_exc=False,
        # Or every wrong signature would cost a new login.
        allow_reauth=False,
        # The body holds the signature.
        log=False,
    )


def _renew_login(http: session.Session, url: str) -> bool:
    """Tell whether a 401 was about our own token, and if so get a new one."""
    token = http.get_token()
    http.head(f'{url}/auth/catalog', raise_exc=True)
    return http.get_token() != token


def _token(response: Any) -> access.AccessInfo:
    status = response.status_code
    if response.ok:
        return access.create(resp=response)
    # A 404 for a key is in JSON. One for a route, Keystone's or a proxy's, is not.
    if status == 401 or (
        status == 404 and 'json' in response.headers.get('Content-Type', '')
    ):
        raise errors.BadSignature
    if status == 413:
        raise errors.TooLarge(
            'The request is too large for Keystone to check its signature. '
            'Send it as a POST with Signature Version 4.'
        )
    raise exceptions.from_response(response, 'POST', response.url)
