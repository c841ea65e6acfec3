"""Has Keystone check a signature. Nothing is cached, so a deleted key stops at once."""

import functools
import json
import re
from typing import Any

from keystoneauth1 import access, adapter, exceptions, session
from oslo_config import cfg
from oslo_log import log

from nova_tags import conf as options
from nova_tags.client import service_login
from nova_tags.model import errors

LOG = log.getLogger(__name__)

# Keystone fails with a 500, not a 401, on some text that could never be valid.
_PLAUSIBLE = re.compile(r'[!-~]{1,255}')


class Keystone:
    def __init__(self, conf: cfg.ConfigOpts, http: session.Session) -> None:
        self._api = adapter.Adapter(
            http,
            auth=service_login.load(conf, options.GROUP),
            service_type='identity',
            version='3',
            interface=conf[options.GROUP].valid_interfaces,
            region_name=conf[options.GROUP].region_name,
        )

    def authenticate(
        self, credentials: dict[str, Any], request_id: str
    ) -> access.AccessInfo:
        if not all(
            _PLAUSIBLE.fullmatch(credentials[n]) for n in ('access', 'signature')
        ):
            raise errors.BadSignature
        # Compact, because Keystone limits a body's size and version 2 fills it.
        body = json.dumps(
            {'credentials': credentials}, ensure_ascii=False, separators=(',', ':')
        ).encode()
        try:
            response = self._post(body, request_id)
            if response.status_code == 401 and self._renew_login():
                response = self._post(body, request_id)
            if response.ok:
                return access.create(resp=response)
        except (exceptions.ClientException, ValueError) as error:
            LOG.error('Keystone could not check a signature: %r', error)
            raise errors.Unavailable('Keystone') from error
        if response.status_code in (401, 404):
            raise errors.BadSignature
        if response.status_code == 413:
            raise errors.TooLarge(
                'The request is too large for Keystone to check its signature. '
                'Send it as a POST with Signature Version 4.',
            )
        LOG.error('Keystone answered a signature check with %d', response.status_code)
        raise errors.Unavailable('Keystone')

    @functools.cached_property
    def _url(self) -> str:
        if not (endpoint := self._api.get_endpoint()):
            raise exceptions.EndpointNotFound('The catalog lists no identity service.')
        return endpoint.rstrip('/') + '/ec2tokens'

    def _post(self, body: bytes, request_id: str) -> Any:
        return self._api.post(
            self._url,
            data=body,
            headers={'Content-Type': 'application/json'},
            global_request_id=request_id,
            raise_exc=False,
            # Or every wrong signature would cost a new login.
            allow_reauth=False,
            # The body holds the signature.
            log=False,
        )

    def _renew_login(self) -> bool:
        """Tell whether a 401 was about our own token, and if so get a new one."""
        token = self._api.get_token()
        self._api.head('/auth/catalog', raise_exc=True)
        return self._api.get_token() != token
