"""The requests of the native API."""

import builtins
import contextlib
import copy
import datetime
import json
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Self, TypeVar
from urllib import parse

from keystoneauth1 import adapter
from keystoneauth1 import exceptions as keystone_exceptions

from nova_tags.client import exceptions, records, type_names
from nova_tags.client.records import Resource as Resource
from nova_tags.client.records import Tag as Tag
from nova_tags.client.selection import Selector
from nova_tags.model import ids, rules

# On every answer that the extension gives, so that clients can tell them from Nova's.
MARK_HEADER = 'X-OpenStack-EC2-Tags'
OPTIONS_HEADER = 'X-OpenStack-EC2-Tags-Options'
_REQUEST_ID_HEADER = 'X-OpenStack-Request-ID'

_TAGS = '/os-ec2-tags'
_POLICIES = '/os-ec2-tag-policies'
# Nova takes 112 KiB in a request unless its operator says otherwise.
_BODY_BYTES = 100_000
# Seconds that a request may spend waiting as a 429 asks.
_PATIENCE = 30

Query = Sequence[tuple[str, str]]
# Several values are alternatives. Each may hold EC2's wildcards, * and ?.
Values = str | Iterable[str] | None
# One with no zone is in UTC.
Time = datetime.datetime | None
Policy = dict[str, Any]
# A type, an id, and new values by key; None removes the tag.
Update = tuple[str, str, Mapping[str, str | None]]
_Row = TypeVar('_Row')


class Client:
    """Resources are named by type, such as 'instance', and by UUID or EC2 id."""

    def __init__(self, compute: adapter.Adapter, timeout: float | None = None) -> None:
        self._compute = compute
        self._options: dict[str, Any] = {'timeout': timeout} if timeout else {}
        self._headers: Mapping[str, str] = {}
        self._window: records.Window | None = None
        self._covers_all_projects = False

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

    def with_options(self, *words: str) -> Self:
        """Return a copy that sends these options with each request."""
        return self._with_header(OPTIONS_HEADER, ', '.join(words))

    def as_one_request(self) -> Self:
        """Return a copy whose changes can all be undone by its ``request_id``."""
        return self._with_header(_REQUEST_ID_HEADER, f'req-{uuid.uuid4()}')

    def for_all_projects(self) -> Self:
        """Return a copy whose lists and reports cover every project; for admins."""
        other = copy.copy(self)
        other._covers_all_projects = True
        return other

    @property
    def covers_all_projects(self) -> bool:
        return self._covers_all_projects

    def within(self, window: records.Window) -> Self:
        """Return a copy whose lists hold only this page, and note the next in it."""
        other = copy.copy(self)
        other._window = window
        return other

    @property
    def request_id(self) -> str | None:
        return self._headers.get(_REQUEST_ID_HEADER)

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
            all_tenants=self._all_tenants(all_projects),
        )
        for row in self._pages(_TAGS, 'tags', query):
            yield _record(Tag, row)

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
            all_tenants=self._all_tenants(all_projects),
        )
        return {
            each['key']: {used['value']: used['count'] for used in each['values']}
            for each in self._request('GET', f'{_TAGS}/summary', query)['keys']
        }

    def summary_by_project(
        self, resource_type: Values = None, key: Values = None, value: Values = None
    ) -> Sequence[records.Count]:
        """Count the resources that have each tag in each project; for admins."""
        query = _query(
            resource_type=resource_type, key=key, value=value, all_tenants=_flag(True)
        )
        return [
            records.Count(each['key'], used['value'], *in_project)
            for each in self._request('GET', f'{_TAGS}/summary', query)['keys']
            for used in each['values']
            # A server of the first release does not tell projects apart.
            for in_project in sorted(used.get('projects', {'': used['count']}).items())
        ]

    def resources(
        self,
        resource_type: Values = None,
        selector: Selector | None = None,
        name: Values = None,
        resource_id: Values = None,
        all_projects: bool = False,
    ) -> Iterator[Resource]:
        """Yield the project's resources, tagged or not. Names match exactly."""
        query = _query(
            resource_type=resource_type,
            name=name,
            resource_id=resource_id,
            all_tenants=self._all_tenants(all_projects),
        )
        query = [*query, *(selector or Selector()).as_query()]
        for row in self._pages(f'{_TAGS}/resources', 'resources', query):
            yield _record(Resource, row)

    def missing(
        self,
        keys: str | Iterable[str],
        resource_type: Values = None,
        all_projects: bool = False,
    ) -> Iterator[tuple[Resource, Sequence[str]]]:
        """Yield each resource that lacks any of the keys, with those that it lacks."""
        required = _alternatives(keys)
        for each in self.resources(resource_type, all_projects=all_projects):
            if lacking := [key for key in required if key not in each.tags]:
                yield each, lacking

    def servers(
        self, selector: Selector, all_projects: bool = False
    ) -> Iterator[dict[str, Any]]:
        """Yield Nova's own details of the servers that are selected."""
        # With no selector Nova answers alone, so ask for what every server passes.
        query = selector.as_query() or [('not-tag-key', '')]
        scope = _query(all_tenants=self._all_tenants(all_projects))
        return self._pages('/servers/detail', 'servers', [*query, *scope])

    def find(self, name_or_id: str, resource_type: str | None = None) -> Resource:
        """With no type, it is that of the EC2 id, or else 'instance'. 'all' is any."""
        is_any = resource_type == type_names.EVERY_TYPE
        kind = 'instance' if is_any else resource_type or 'instance'
        searched = None if is_any else kind
        if parsed := ids.parse(name_or_id):
            implied = None if parsed.prefix and not resource_type else searched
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
        found = [*self.resources(searched, name=name_or_id)]
        if not found:
            raise exceptions.NotFound(
                f'No {searched or "resource"} has the name or id {name_or_id!r}.', 404
            )
        if len(found) > 1:
            raise exceptions.Ambiguous(name_or_id, [each.resource_id for each in found])
        return found[0]

    def tags_at(
        self, name_or_id: str, at: datetime.datetime, resource_type: str | None = None
    ) -> dict[str, str]:
        """Return the tags that a resource had. One deleted since goes by its id."""
        try:
            return self.get(*self.find(name_or_id, resource_type)[:2], at)
        except exceptions.Refused:
            if not ids.parse(name_or_id):
                raise
        if resource_type in (None, type_names.EVERY_TYPE):
            change = next(self.history(name_or_id), None)
            resource_type = change.resource_type if change else None
        return self.get(resource_type or 'instance', name_or_id, at)

    def get(
        self, resource_type: str, resource_id: str, at: Time = None
    ) -> dict[str, str]:
        """With ``at``, return the tags then, also of a resource deleted since."""
        path = _path(resource_type, resource_id)
        return self._request('GET', path, _query(at=_time(at)))['tags']

    def update(
        self, resource_type: str, resource_id: str, tags: Mapping[str, str | None]
    ) -> dict[str, str]:
        """Set tags, and remove those that are None. Return all that there are now."""
        path = _path(resource_type, resource_id)
        return self._request('PATCH', path, body={'tags': dict(tags)})['tags']

    def clear(self, resource_type: str, resource_id: str) -> None:
        """Remove every tag but the 'aws:' ones."""
        self._request('DELETE', _path(resource_type, resource_id))

    def guest_access(self, server_id: str) -> records.GuestAccess:
        """Tell whether a server can read its tags from the metadata service."""
        path = f'{_path("instance", server_id)}/guest-access'
        return _record(records.GuestAccess, self._request('GET', path))

    def set_guest_access(self, server_id: str, enabled: bool) -> records.GuestAccess:
        path = f'{_path("instance", server_id)}/guest-access'
        answer = self._request('PUT', path, body={'enabled': enabled})
        return _record(records.GuestAccess, answer)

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

    def preview(self, updates: Iterable[Update]) -> dict[int, Sequence[str]]:
        """Return why ``update`` would refuse each that it would, by its place."""
        changes = (
            {'type': kind, 'id': each, 'tags': dict(tags)}
            for kind, each, tags in updates
        )
        problems: dict[int, Sequence[str]] = {}
        sent = 0
        for some in _requestfuls(changes):
            answer = self._request('POST', f'{_TAGS}/preview', body={'changes': some})
            for problem in answer['problems']:
                place = sent + problem['index']
                problems[place] = [*problems.get(place, ()), problem['message']]
            sent += len(some)
        return problems

    def policies(self, all_projects: bool = False) -> builtins.list[Policy]:
        """Return the policies that the project owns or is bound by."""
        query = _query(all_tenants=self._all_tenants(all_projects))
        return [*self._pages(_POLICIES, 'policies', query)]

    def get_policy(self, name: str) -> Policy:
        return self._request('GET', _policy_path(name))['policy']

    def set_policy(self, name: str, policy: Policy) -> tuple[Policy, Sequence[str]]:
        """Return the policy as stored, and how it contradicts others."""
        answer = self._request('PUT', _policy_path(name), body={'policy': policy})
        return answer['policy'], answer.get('warnings', [])

    def delete_policy(self, name: str) -> None:
        self._request('DELETE', _policy_path(name))

    def compliance(
        self,
        resource_type: Values = None,
        resource_id: Values = None,
        policy: Values = None,
        all_projects: bool = False,
        draft: Policy | None = None,
    ) -> Iterator[records.Violation]:
        """Yield what breaks the stored policies or, if one is given, the draft."""
        query = _query(
            resource_type=resource_type,
            resource_id=resource_id,
            policy=policy,
            all_tenants=self._all_tenants(all_projects),
        )
        body = None if draft is None else {'policy': draft}
        for row in self._pages(f'{_TAGS}/compliance', 'violations', query, body):
            yield _record(records.Violation, row)

    def history(
        self,
        resource_id: Values = None,
        key: Values = None,
        user_id: Values = None,
        request_id: Values = None,
        since: Time = None,
        until: Time = None,
        all_projects: bool = False,
    ) -> Iterator[records.Change]:
        """Yield the changes that match, newest first."""
        query = _query(
            resource_id=resource_id,
            key=key,
            user_id=user_id,
            request_id=request_id,
            since=_time(since),
            until=_time(until),
            all_tenants=self._all_tenants(all_projects),
        )
        for row in self._pages(f'{_TAGS}/history', 'changes', query):
            yield _record(records.Change, row)

    def undo(self, request_id: str) -> records.Undone:
        """Take back all that a request changed, or nothing if any has changed since."""
        answer = self._request('POST', f'{_TAGS}/undo', body={'request_id': request_id})
        return records.Undone(
            [_record(records.Change, row) for row in answer['changes']],
            [_record(records.Skipped, row) for row in answer['skipped']],
        )

    def usage(
        self,
        key: str,
        start: Time = None,
        end: Time = None,
        restate: bool = False,
        all_projects: bool = False,
    ) -> records.Usage:
        """Return servers' hours for each value of a key; by default, this month's."""
        query = _query(
            key=key,
            start=_time(start),
            end=_time(end),
            restate=_flag(restate),
            all_tenants=self._all_tenants(all_projects),
        )
        answer = self._request('GET', f'{_TAGS}/usage', query)
        rows = [records.Hours.from_row(row) for row in answer['usage']]
        return records.Usage(answer['start'], answer['end'], rows, answer['warnings'])

    def _all_tenants(self, is_asked: bool) -> str | None:
        return _flag(is_asked or self._covers_all_projects)

    def _with_header(self, name: str, value: str) -> Self:
        other = copy.copy(self)
        other._headers = {**self._headers, name: value}
        return other

    def _pages(
        self, path: str, collection: str, query: Query, body: Any = None
    ) -> Iterator[Any]:
        method = 'GET' if body is None else 'POST'
        marker: Query = []
        if window := self._window:
            marker = _query(limit=str(window.limit), marker=window.marker)
        while True:
            page = self._request(method, path, [*query, *marker], body)
            yield from page[collection]
            links = page.get(f'{collection}_links', [])
            if not (urls := [link['href'] for link in links if link['rel'] == 'next']):
                return
            # Only the marker: behind a proxy, the link may name a host out of reach.
            (following,) = parse.parse_qs(parse.urlsplit(urls[0]).query)['marker']
            if window:
                window.next_marker = following
                return
            marker = _query(marker=following)

    def _request(
        self, method: str, path: str, query: Query = (), body: Any = None
    ) -> Any:
        options = {**self._options, 'headers': dict(self._headers)}
        if body is not None:
            options['data'] = _encoded(body)
            options['headers']['Content-Type'] = 'application/json'
        url = (
            f'{path}?{parse.urlencode(query, errors="surrogateescape")}'
            if query
            else path
        )
        try:
            response = _patiently(
                self._compute.request, url, method, raise_exc=False, **options
            )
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


def _patiently(send: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """Repeat a request that was throttled, and so did nothing, when the server asks."""
    left = _PATIENCE
    while (response := send(*args, **kwargs)).status_code == 429:
        asked = response.headers.get('Retry-After', '')
        seconds = max(1, int(asked) if asked.isdecimal() else 0)
        if (left := left - seconds) < 0:
            break
        time.sleep(seconds)
    return response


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


def _policy_path(name: str) -> str:
    return f'{_POLICIES}/{parse.quote(name, "")}'


def _encoded(body: Any) -> bytes:
    # Escaped as ASCII, a full set of tags would be past Nova's size limit.
    text = json.dumps(body, ensure_ascii=False, separators=(',', ':'))
    return text.encode(errors='backslashreplace')


def _requestfuls(items: Iterable[Any]) -> Iterator[Sequence[Any]]:
    some: list[Any] = []
    size = 0
    for item in items:
        more = len(_encoded(item)) + len(',')
        if some and (size + more > _BODY_BYTES or len(some) == rules.MAX_RESOURCES):
            yield some
            some, size = [], 0
        some.append(item)
        size += more
    if some:
        yield some


def _record(kind: type[_Row], row: Mapping[str, Any]) -> _Row:
    """Pass over the fields that a later server adds."""
    fields = kind._fields  # type: ignore[attr-defined]
    return kind(**{name: row[name] for name in fields if name in row})


def _flag(wanted: bool) -> str | None:
    return '1' if wanted else None


def _time(moment: Time) -> str | None:
    return moment.isoformat() if moment else None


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
