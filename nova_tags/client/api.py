"""The requests of the native API."""

import contextlib
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple
from urllib import parse

from keystoneauth1 import adapter
from keystoneauth1 import exceptions as keystone_exceptions

from nova_tags.client import exceptions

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


class Client:
    """Resources are named by type, such as 'instance', and by UUID or EC2 id."""

    def __init__(self, compute: adapter.Adapter, timeout: float | None = None) -> None:
        self._compute = compute
        self._options: dict[str, Any] = {'timeout': timeout} if timeout else {}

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
    ) -> None:
        """Change up to 1,000 resources, each a type and an id: all of them or none."""
        body = {
            'resources': [{'type': kind, 'id': each} for kind, each in resources],
            'set': dict(set or {}),
            'remove': _alternatives(remove),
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
        if MARK_HEADER not in response.headers and status in (200, 404):
            raise exceptions.NotInstalled(
                "This cloud's compute API does not have the nova-tags extension.",
                status,
            )
        if not response.ok:
            raise _error(status, _message(response))
        return response.json() if response.content else None


def _error(status: int, message: str) -> exceptions.ClientError:
    if status >= 500 or status == 429:
        return exceptions.Unavailable(message)
    return (exceptions.NotFound if status == 404 else exceptions.Refused)(
        message, status
    )


def _message(response: Any) -> str:
    with contextlib.suppress(ValueError, LookupError, TypeError, AttributeError):
        (fault,) = response.json().values()
        return fault['message']
    return f'The compute API answered {response.status_code} {response.reason}'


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
