"""Calls to the other services' APIs, made as the caller."""

import contextlib
import functools
from collections.abc import Callable, Iterable, Iterator, Mapping, MutableMapping
from typing import Any
from urllib import parse

import cachetools
from keystoneauth1 import access, exceptions, identity

from nova_tags.backends import cloud, keystone, services
from nova_tags.backends.services import Service
from nova_tags.model import errors, paging, protocol
from nova_tags.model.records import ApiRecord

PAGE_SIZE = 1000
# uWSGI's default buffer holds 4 KiB: the URL, the tokens and all other headers.
MAX_QUERY_LENGTH = 1500
# Answers of each service that a request keeps for asking again.
_CACHE_SIZE = 40
# Each listed item extends the request's deadline, which is for services that are slow,
# and not for lists that are long.
_SECONDS_PER_ITEM = 0.01

Query = Mapping[str, Any]


class RequestRejected(Exception):
    """A service answered that it will not make a change."""

    def __init__(self, service: Service, response: Any) -> None:
        text = response.reason
        # Only our own filters' refusals have one.
        self.reason: str | None = None
        with contextlib.suppress(ValueError):
            if fault := protocol.parse_fault(response.json()):
                text, self.reason = fault
        super().__init__(f'{service.name} says: {text}')
        self.response = response
        self.status: int = response.status_code


class Remote:
    """The other services, for the length of one request.

    A service that the catalog lacks holds nothing. One that gives no proper answer is
    unavailable, which never means that a resource is gone.
    """

    def __init__(
        self,
        connections: cloud.Cloud,
        token: access.AccessInfo | identity.BaseIdentityPlugin,
        request_id: str,
        budget: cloud.Budget,
        earlier_token: str | None = None,
    ) -> None:
        """``token`` is the caller's or, for a command, a login that renews one.

        Reads try ``earlier_token`` first, which has to grant exactly the same.
        """
        self._earlier_token = earlier_token
        self._cloud = connections
        self._identity = token
        self._request_id = request_id
        self._budget = budget
        # Apart, since each service may be asked from a thread of its own.
        self._answers: dict[Service, MutableMapping[str, ApiRecord | None]] = {}

    @property
    def token(self) -> access.AccessInfo:
        given = self._identity
        return given if isinstance(given, access.AccessInfo) else self._log_in(given)

    @functools.cached_property
    def region(self) -> str | None:
        """Nova's region, if its configuration or a catalog of one region tells."""
        listed = self.public_urls('compute')
        return self._cloud.region or (min(listed) if len(listed) == 1 else None)

    @functools.cached_property
    def as_service(self) -> 'Remote':
        """The same services, asked with Nova's own login if there is one."""
        login = self._cloud.login or self._identity
        return Remote(self._cloud, login, self._request_id, self._budget)

    def public_urls(self, service_type: str) -> dict[str, str]:
        """Return a service's URL in each region of the caller's catalog."""
        found = self.token.service_catalog.get_endpoint_data_list(
            service_type, 'public'
        )
        return {
            endpoint.region_name or '': endpoint.catalog_url or '' for endpoint in found
        }

    def catalog_lacks(self, service: Service) -> bool:
        # A token that came with no catalog at all says nothing about the cloud.
        has_catalog = bool(self.token.service_catalog.catalog)
        return has_catalog and not self._cloud.location(service).url(self.token)

    def require_known_region(self, service: Service) -> None:
        """Refuse to go on if a "not found" could be another region's."""
        if regions := self._cloud.location(service).candidate_regions(self.token):
            raise errors.InvalidInput(
                f'The catalog has {service.name} in several regions '
                f'({", ".join(regions)}), and nova.conf does not tell which is '
                f"this Nova's. Set [ec2_tags] region_name."
            )

    def get(self, service: Service, path: str) -> ApiRecord | None:
        """Return None for what does not exist or the caller may not see."""
        return self._get(service, path, absent=(403, 404))

    def probe(self, service: Service, path: str) -> ApiRecord | None:
        """Ask afresh. Return None only if the service says there is no such thing."""
        return self._request(service, path, absent=(404,))

    def change(
        self,
        service: Service,
        method: str,
        path: str,
        body: ApiRecord | None = None,
        as_service: bool = False,
        more_headers: Mapping[str, str] | None = None,
        is_repeatable: bool = False,
    ) -> ApiRecord:
        """Send a write. It is Unavailable only if it was never sent.

        Unless it is repeatable, it is sent once, on a connection of its own.
        """
        headers = {**self._headers(service, as_service), **(more_headers or {})}
        if not is_repeatable:
            headers['Connection'] = 'close'
        url = self._cloud.location(service).url(self.token)
        is_sent = False
        try:
            with self._cloud.calling(
                service, self._budget, own_connection=not is_repeatable
            ) as http:
                if not url:
                    raise exceptions.EndpointNotFound("The token's catalog lacks it.")
                is_sent = True
                send = (
                    functools.partial(cloud.send_with_retry, http)
                    if is_repeatable
                    else http.request
                )
                response = send(
                    url + path,
                    method,
                    json=body,
                    headers=headers,
                    raise_exc=False,
                    redirect=False,
                )
                if 400 <= response.status_code < 500:
                    raise RequestRejected(service, response)
                if response.status_code >= 300:
                    raise exceptions.from_response(response, method, url + path)
                return response.json() if response.content else {}
        except errors.Unavailable as error:
            if not is_sent:
                raise
            raise errors.PartlyDone(
                f'{service.name} gave no usable answer, and may have done it.'
            ) from error

    def list(
        self,
        service: Service,
        path: str,
        query: Query,
        page_size: int = PAGE_SIZE,
        absent: tuple[int, ...] = (),
    ) -> Iterator[ApiRecord]:
        """Yield a collection's items, through all of its pages, which grow."""
        collection = path.split('/')[1].replace('-', '_')
        query = {**query, 'limit': min(page_size, PAGE_SIZE)}
        while page := self._get(
            service, f'{path}?{parse.urlencode(query, True)}', absent
        ):
            self._budget.seconds += _SECONDS_PER_ITEM * len(page[collection])
            yield from page[collection]
            if not (marker := protocol.next_marker(page, collection)):
                return
            query |= {'marker': marker, 'limit': min(4 * query['limit'], PAGE_SIZE)}

    def _get(
        self, service: Service, path: str, absent: tuple[int, ...] = ()
    ) -> ApiRecord | None:
        if self.catalog_lacks(service):
            return None
        answers = self._answers.setdefault(service, cachetools.LRUCache(_CACHE_SIZE))
        if path not in answers:
            answers[path] = self._request(service, path, absent)
        return answers[path]

    def _request(
        self, service: Service, path: str, absent: tuple[int, ...]
    ) -> ApiRecord | None:
        headers = self._headers(service)
        url = self._cloud.location(service).url(self.token)
        with self._cloud.calling(service, self._budget) as http:
            if not url:
                raise exceptions.EndpointNotFound("The token's catalog lacks it.")
            send = functools.partial(
                cloud.send_with_retry, http, url + path, 'GET', raise_exc=False
            )
            if earlier := self._earlier_token:
                response = send(headers=headers | {'X-Auth-Token': earlier})
            # The earlier token may have been revoked, as by a change of password.
            if not earlier or response.status_code == 401:
                self._earlier_token = None
                response = send(headers=headers)
            status = response.status_code
            # A proxy in front of a service that is down may say 404 too, in HTML.
            if status in absent and 'json' in response.headers.get('Content-Type', ''):
                return None
            if status == 401:
                raise errors.Forbidden(
                    f'{service.name} does not accept this token. If it is from an '
                    f'application credential, its access rules must allow '
                    f'{service.type} too.'
                )
            if status == 403 and status not in absent:
                raise errors.Forbidden(f"{service.name}'s policy denies this.")
            if not response.ok:
                raise exceptions.from_response(response, 'GET', url + path)
            return response.json()

    def _headers(self, service: Service, as_service: bool = False) -> dict[str, str]:
        token = self.token
        headers = {
            'Accept': 'application/json',
            'X-Auth-Token': token.auth_token or '',
            'X-OpenStack-Request-ID': self._request_id,
        }
        if service.microversion:
            headers['OpenStack-API-Version'] = service.microversion
        # Such a token is good only beside a service's. Others go alone, since a
        # service refuses the pair if our user lacks the role.
        is_limited = keystone.has_access_rules(token)
        needs_ours = as_service or is_limited or token.will_expire_soon(60)
        if needs_ours and self._cloud.login:
            ours = self._log_in(self._cloud.login)
            if 'service' in (ours.role_names or ()):
                headers['X-Service-Token'] = ours.auth_token or ''
        return headers

    def _log_in(self, login: identity.BaseIdentityPlugin) -> access.AccessInfo:
        with self._cloud.calling(services.KEYSTONE, self._budget) as http:
            return login.get_access(http)


def queries_for(
    values: Iterable[str], query: Callable[[list[str]], Query]
) -> Iterator[Query]:
    """Share out values of one length, such as UUIDs, so that each query fits a URL."""
    if ordered := sorted(values):
        size = MAX_QUERY_LENGTH // len(parse.urlencode(query(ordered[:1]), True))
        yield from map(query, paging.batches(ordered, size))
