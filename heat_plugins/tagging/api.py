"""The tag API, called as the stack's user with Heat's service token beside."""

import functools
from collections.abc import Mapping
from typing import Any

import tenacity
from heat.common import config
from heat.engine import resource
from keystoneauth1 import adapter, plugin, service_token
from oslo_config import cfg

from heat_plugins import conf
from nova_tags import client
from nova_tags.client import service_login

_retry_briefly = tenacity.retry(
    retry=tenacity.retry_if_exception_type(client.Unavailable),
    wait=tenacity.wait_exponential(multiplier=0.5) + tenacity.wait_random(0, 0.5),
    # No attempt starts later, so an API that hangs costs one timeout.
    stop=tenacity.stop_after_attempt(4) | tenacity.stop_before_delay(5),
    reraise=True,
)


@functools.cache
def _service_login() -> plugin.BaseAuthPlugin | None:
    return service_login.load(cfg.CONF, conf.GROUP)


class ResourceTags:
    def __init__(self, subject: resource.Resource, resource_type: str) -> None:
        self._subject = subject
        self._type = resource_type

    @property
    def region(self) -> str:
        """The region of the compute endpoint, which Heat need not have been told."""
        found = self._in_catalog()
        return (found[0].region_name if found else self._endpoint['region_name']) or ''

    def _in_catalog(self) -> list[Any]:
        context = self._subject.context
        token = context.auth_plugin.get_access(context.keystone_session)
        return token.service_catalog.get_endpoint_data_list(**self._endpoint)

    @_retry_briefly
    def get(self) -> dict[str, str]:
        return self._client.get(self._type, self._subject.resource_id)

    @_retry_briefly
    def update(self, tags: Mapping[str, str | None]) -> None:
        self._client.update(self._type, self._subject.resource_id, tags)

    @_retry_briefly
    def set_guest_access(self, enabled: bool) -> None:
        self._client.set_guest_access(self._subject.resource_id, enabled)

    @property
    def _endpoint(self) -> dict[str, Any]:
        return {
            'service_type': 'compute',
            'interface': config.get_client_option('nova', 'endpoint_type'),
            'region_name': self._subject.context.region_name
            or cfg.CONF.region_name_for_services,
        }

    @property
    def _client(self) -> client.Client:
        if not self._in_catalog():
            raise client.NotInstalled(
                "The catalog has no compute API in Heat's region.", 404
            )
        context = self._subject.context
        auth = context.auth_plugin
        if login := _service_login():
            auth = service_token.ServiceTokenAuthWrapper(auth, login)
        compute = adapter.Adapter(
            context.keystone_session,
            auth=auth,
            global_request_id=context.global_id,
            **self._endpoint,
        )
        return client.Client(compute, conf.settings.timeout)
