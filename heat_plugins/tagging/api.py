"""The tag API, called as the stack's user with Heat's service token beside."""

import functools
from collections.abc import Collection, Mapping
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


def login(context: Any) -> plugin.BaseAuthPlugin:
    if service := _service_login():
        return service_token.ServiceTokenAuthWrapper(context.auth_plugin, service)
    return context.auth_plugin


class Compute:
    """The compute endpoint of Heat's region."""

    def __init__(self, context: Any) -> None:
        self._context = context

    @property
    def region(self) -> str:
        """The region of the compute endpoint, which Heat need not have been told."""
        found = self._in_catalog()
        return (found[0].region_name if found else self._endpoint['region_name']) or ''

    def _in_catalog(self) -> list[Any]:
        context = self._context
        token = context.auth_plugin.get_access(context.keystone_session)
        return token.service_catalog.get_endpoint_data_list(**self._endpoint)

    @property
    def _endpoint(self) -> dict[str, Any]:
        return {
            'service_type': 'compute',
            'interface': config.get_client_option('nova', 'endpoint_type'),
            'region_name': self._context.region_name
            or cfg.CONF.region_name_for_services,
        }

    @property
    def tag_api(self) -> client.Client:
        if not self._in_catalog():
            raise client.NotInstalled(
                "The catalog has no compute API in Heat's region.", 404
            )
        context = self._context
        compute = adapter.Adapter(
            context.keystone_session,
            auth=login(context),
            global_request_id=context.global_id,
            **self._endpoint,
        )
        return client.Client(compute, conf.settings.timeout)


class ResourceTags(Compute):
    """The tags of a resource or, given an id, of one that was made on its behalf."""

    def __init__(
        self,
        subject: resource.Resource,
        resource_type: str,
        other_id: str | None = None,
    ) -> None:
        super().__init__(subject.context)
        self._subject = subject
        self._type = resource_type
        self._other_id = other_id

    @property
    def _id(self) -> str:
        return self._other_id or self._subject.resource_id

    @_retry_briefly
    def get(self) -> dict[str, str]:
        return self.tag_api.get(self._type, self._id)

    @_retry_briefly
    def update(
        self, tags: Mapping[str, str | None], options: Collection[str] = ()
    ) -> dict[str, str]:
        return self.tag_api.with_options(*options).update(self._type, self._id, tags)

    @_retry_briefly
    def set_guest_access(self, enabled: bool) -> None:
        self.tag_api.set_guest_access(self._id, enabled)
