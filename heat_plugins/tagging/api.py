"""The tag API, called as the stack's user."""

import functools
from collections.abc import Callable, Collection, Mapping
from typing import Any, TypeVar

import tenacity
from heat.common import config
from keystoneauth1 import adapter, plugin, service_token
from oslo_config import cfg

from heat_plugins import conf
from nova_tags import client, service_login
from nova_tags.model import errors

NO_SERVICE_ROLE = (
    "Heat's service user cannot log in, or lacks the role 'service', which the "
    "cloud's operator must give it"
)

T = TypeVar('T')

_retry_briefly = tenacity.retry(
    retry=tenacity.retry_if_exception_type(client.Unavailable),
    wait=tenacity.wait_exponential(multiplier=0.5) + tenacity.wait_random(0, 0.5),
    # No attempt starts later, so an API that hangs costs one timeout.
    stop=tenacity.stop_after_attempt(4) | tenacity.stop_before_delay(5),
    reraise=True,
)


class NoServiceRole(client.ClientError):
    """A request was refused because of Heat's service token."""

    def __init__(self) -> None:
        super().__init__(NO_SERVICE_ROLE)


def is_service_token_refusal(status: int, reason: str | None) -> bool:
    """Keystone's middleware refuses the token, or our policy the ``aws:`` keys."""
    return status == 401 or (status, reason) == (403, errors.ReservedKey.reason)


@functools.cache
def _service_login() -> plugin.BaseAuthPlugin | None:
    return service_login.load(cfg.CONF, conf.GROUP)


def with_service_token(context: Any) -> plugin.BaseAuthPlugin:
    if service := _service_login():
        return service_token.ServiceTokenAuthWrapper(context.auth_plugin, service)
    return context.auth_plugin


class TagApi:
    """The API in Heat's region, for one operation on one resource.

    Once the API is unavailable, later calls fail at once, so that an outage delays the
    operation only once.
    """

    def __init__(self, context: Any) -> None:
        self._context = context
        self._outage: client.Unavailable | None = None

    @property
    def region(self) -> str:
        """The region of the compute endpoint, which Heat need not have been told."""
        if self._catalog_entries:
            return self._catalog_entries[0].region_name or ''
        return self._endpoint['region_name'] or ''

    def policies(self) -> list[dict[str, Any]]:
        return self._client().policies()

    def may_write_protected(self) -> bool:
        return self._client().info()['allowed']['write_protected']

    def may_write_unchecked(self) -> bool:
        """Tell whether the API lets Heat create a resource that breaks a policy."""
        try:
            return self._as_service(client.Client.info)['allowed']['write_unchecked']
        except NoServiceRole:
            return False

    def may_be_guarded(self) -> bool:
        return self._client().lifecycle.may_be_guarded()

    def guard_refusals(self, resources: Collection[tuple[str, str]]) -> list[str]:
        return self._as_user(lambda api: api.lifecycle.guard_refusals(resources))

    def get(self, resource_type: str, resource_id: str) -> dict[str, str]:
        return self._as_user(lambda api: api.get(resource_type, resource_id))

    def update(
        self,
        resource_type: str,
        resource_id: str,
        tags: Mapping[str, str | None],
        options: Collection[str] = (),
        as_service: bool = True,
    ) -> dict[str, str]:
        """Set and remove tags. Only the service may write ``aws:`` keys."""
        call = self._as_service if as_service else self._as_user
        return call(
            lambda api: api.with_options(*options).update(
                resource_type, resource_id, tags
            )
        )

    def has_guest_access(self, server_id: str) -> bool:
        return self._as_user(lambda api: api.guest_access(server_id)).enabled

    def set_guest_access(self, server_id: str, enabled: bool) -> None:
        self._as_user(lambda api: api.set_guest_access(server_id, enabled))

    def _as_user(self, request: Callable[[client.Client], T]) -> T:
        return self._send(request, self._client())

    def _as_service(self, request: Callable[[client.Client], T]) -> T:
        try:
            return self._send(request, self._client(as_service=True))
        except client.Refused as error:
            if is_service_token_refusal(error.status, error.reason):
                raise NoServiceRole from error
            raise

    def _send(self, request: Callable[[client.Client], T], api: client.Client) -> T:
        if self._outage:
            raise self._outage
        try:
            return _retry_briefly(request)(api)
        except client.Unavailable as error:
            self._outage = error
            raise

    def _client(self, as_service: bool = False) -> client.Client:
        if not self._catalog_entries:
            raise client.NotInstalled(
                "The catalog has no compute API in Heat's region.", 404
            )
        context = self._context
        compute = adapter.Adapter(
            context.keystone_session,
            auth=with_service_token(context) if as_service else context.auth_plugin,
            global_request_id=context.global_id,
            **self._endpoint,
        )
        return client.Client(compute, conf.settings.timeout)

    @functools.cached_property
    def _catalog_entries(self) -> list[Any]:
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
