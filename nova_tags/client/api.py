"""The requests of the native API."""

import contextlib
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Self
from urllib import parse

from keystoneauth1 import adapter
from keystoneauth1 import exceptions as keystone_exceptions

from nova_tags.client import exceptions
from nova_tags.client.selection import Selector
from nova_tags.model import ids

# On every answer that the extension gives, so that clients can tell them from Nova's.
MARK_HEADER = 'X-OpenStack-EC2-Tags'

_TAGS = '/os-ec2-tags'

Query = Sequence[tuple[str, str]]
# Several values are alternatives. Each may hold EC2's wildcards, * and ?.
Values = str | Iterable[str] | None


class Tag(NamedTuple):
    resource_type: str
    resource_id: str
    ec2_id: str
    project_id: str
    key: str
    value: str


class Resource(NamedTuple):
    resource_type: str
    resource_id: str
    ec2_id: str
    name: str | None
    tags: dict[str, str]


class Client:
    """Resources are named by type, such as 'instance', and by UUID or EC2 id."""

    def __init__(self, compute: adapter.Adapter, timeout: float | None = None) -> None:
        self._compute = compute
        self._options: dict[str, Any] = {'timeout': timeout} if timeout else {}

    @classmethod
    def from_cloud(cls, cloud: str | None = None) -> Self:
        """Connect to a cloud in clouds.yaml or, by default, to the one in OS_*."""
        # Not at the top: it is slow to import, and other callers have a session.
        from openstack import config

        region = config.get_cloud_region(cloud=cloud)
        return cls(
            adapter.Adapter(
                region.get_session(),
                service_type='compute',
                interface=region.get_interface('compute'),
                region_name=region.get_region_name('compute'),
                endpoint_override=region.get_endpoint('compute'),
            )
        )

    def info(self) -> dict[str, Any]:
        """Return the extension's version, resource_types, features and limits."""
        return self._request('GET', f'{_TAGS}/info')

    def list(
        self,
        resource_type: Values = None,
        resource_id: Values = None,
        key: Values = None,
        value: Values = None,
        all_projects: bool = False,
    ) -> Iterator[Tag]:
        """Yield every tag that matches, fetching pages as they are needed."""
        query = _query(
            resource_type=resource_type,
            resource_id=resource_id,
            key=key,
            value=value,
            all_tenants='1' if all_projects else None,
        )
        for row in self._pages(_TAGS, 'tags', query):
            yield Tag._make(row[field] for field in Tag._fields)

    def summary(
        self,
        resource_type: Values = None,
        key: Values = None,
        value: Values = None,
        all_projects: bool = False,
    ) -> dict[str, dict[str, int]]:
        """Count the resources that have each value of each key."""
        query = _query(
            resource_type=resource_type,
            key=key,
            value=value,
            all_tenants='1' if all_projects else None,
        )
        return {
            each['key']: {used['value']: used['count'] for used in each['values']}
            for each in self._request('GET', f'{_TAGS}/summary', query)['keys']
        }

    def resources(
        self,
        resource_type: Values = None,
        selector: Selector | None = None,
        name: Values = None,
        resource_id: Values = None,
    ) -> Iterator[Resource]:
        """Yield the project's resources, tagged or not. Names match exactly."""
        query = _query(resource_type=resource_type, name=name, resource_id=resource_id)
        query = [*query, *(selector or Selector()).as_query()]
        for row in self._pages(f'{_TAGS}/resources', 'resources', query):
            yield Resource._make(row[field] for field in Resource._fields)

    def missing(
        self, keys: str | Iterable[str], resource_type: Values = None
    ) -> Iterator[tuple[Resource, Sequence[str]]]:
        """Yield each resource that lacks any of the keys, with those that it lacks."""
        required = _alternatives(keys)
        for each in self.resources(resource_type):
            if lacking := [key for key in required if key not in each.tags]:
                yield each, lacking

    def servers(
        self, selector: Selector, all_projects: bool = False
    ) -> Iterator[dict[str, Any]]:
        """Yield Nova's own details of the servers that are selected."""
        # With no selector Nova answers alone, so ask for what every server passes.
        query = selector.as_query() or [('not-tag-key', '')]
        scope = _query(all_tenants='1' if all_projects else None)
        return self._pages('/servers/detail', 'servers', [*query, *scope])

    def find(self, name_or_id: str, resource_type: str | None = None) -> Resource:
        """With no type, it is that of the EC2 id, or else 'instance'."""
        kind = resource_type or 'instance'
        if parsed := ids.parse(name_or_id):
            implied = None if parsed.prefix and not resource_type else kind
            if len(found := [*self.resources(implied, resource_id=name_or_id)]) == 1:
                return found[0]
            # An admin reaches other projects' resources, which no list holds.
            with contextlib.suppress(exceptions.NotFound):
                body = self._request(
                    'GET', _path(found[0][0] if found else kind, name_or_id)
                )
                return Resource(
                    kind, body['resource_id'], body['ec2_id'], None, body['tags']
                )
        found = [*self.resources(kind, name=name_or_id)]
        if not found:
            raise exceptions.NotFound(
                f'No {kind} has the name or id {name_or_id!r}.', 404
            )
        if len(found) > 1:
            raise exceptions.Ambiguous(name_or_id, [each.resource_id for each in found])
        return found[0]

    def get(self, resource_type: str, resource_id: str) -> dict[str, str]:
        return self._request('GET', _path(resource_type, resource_id))['tags']

    def update(
        self, resource_type: str, resource_id: str, tags: Mapping[str, str | None]
    ) -> dict[str, str]:
        """Set tags, and remove those that are None. Return all that there are now."""
        path = _path(resource_type, resource_id)
        return self._request('PATCH', path, body={'tags': dict(tags)})['tags']

    def clear(self, resource_type: str, resource_id: str) -> None:
        """Remove every tag but the 'aws:' ones."""
        self._request('DELETE', _path(resource_type, resource_id))

    def change(
        self,
        resources: Iterable[tuple[str, str]],
        set: Mapping[str, str] | None = None,
        remove: Iterable[str] = (),
        expect: Mapping[str, str | None] | None = None,
    ) -> None:
        """Change up to 1,000 resources, each a type and an id: all of them or none.

        With ``expect``, only if each has those values now; None is for no such tag.
        """
        body = {
            'resources': [{'type': kind, 'id': each} for kind, each in resources],
            'set': dict(set or {}),
            'remove': _alternatives(remove),
            'expect': dict(expect or {}),
        }
        self._request('POST', _TAGS, body=body)

    def _pages(self, path: str, collection: str, query: Query) -> Iterator[Any]:
        marker: Query = []
        while True:
            page = self._request('GET', path, [*query, *marker])
            yield from page[collection]
            links = page.get(f'{collection}_links', [])
            if not (urls := [link['href'] for link in links if link['rel'] == 'next']):
                return
            # Only the marker: behind a proxy, the link may name a host out of reach.
            marker = _query(
                marker=parse.parse_qs(parse.urlsplit(urls[0]).query)['marker']
            )

    def _request(
        self, method: str, path: str, query: Query = (), body: Any = None
    ) -> Any:
        options = dict(self._options)
        if body is not None:
            # Escaped as ASCII, a full set of tags would be past Nova's size limit.
            text = json.dumps(body, ensure_ascii=False, separators=(',', ':'))
            options['data'] = text.encode(errors='backslashreplace')
            options['headers'] = {'Content-Type': 'application/json'}
        url = (
            f'{path}?{parse.urlencode(query, errors="surrogateescape")}'
            if query
            else path
        )
        try:
            response = self._compute.request(url, method, raise_exc=False, **options)
        except keystone_exceptions.HttpError as error:
            raise _error(error.http_status, f'Keystone: {error}') from error
        except keystone_exceptions.ClientException as error:
            raise exceptions.Unavailable(str(error)) from error
        status = response.status_code
        # Stock Nova ignores our parameters or, from microversion 2.75, refuses them.
        if MARK_HEADER not in response.headers and status in (200, 400, 404):
            raise exceptions.NotInstalled(
                "This cloud's compute API does not have the nova-tags extension.",
                status,
            )
        if not response.ok:
            raise _error(status, *_fault(response))
        return response.json() if response.content else None


def _error(
    status: int, message: str, reason: str | None = None
) -> exceptions.ClientError:
    error: exceptions.ClientError
    if status >= 500 or status == 429:
        error = exceptions.Unavailable(message)
    else:
        kind = exceptions.NotFound if status == 404 else exceptions.Refused
        error = kind(message, status)
    error.reason = reason or error.reason
    return error


def _fault(response: Any) -> tuple[str, str | None]:
    with contextlib.suppress(ValueError, LookupError, TypeError, AttributeError):
        (fault,) = response.json().values()
        return fault['message'], fault.get('reason')
    return f'The compute API answered {response.status_code} {response.reason}', None


def _path(resource_type: str, resource_id: str) -> str:
    return '/'.join(
        [_TAGS, *(parse.quote(p, '') for p in (resource_type, resource_id))]
    )


def _alternatives(values: str | Iterable[str]) -> Sequence[str]:
    return [values] if isinstance(values, str) else [*values]


def _query(**parameters: Values) -> Query:
    query = []
    for name, given in parameters.items():
        if given is not None:
            if not (values := _alternatives(given)):
                # Leaving it out would match everything.
                raise ValueError(f'{name} has no values')
            query += [(name, value) for value in values]
    return query
