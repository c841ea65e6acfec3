"""The requests of the native API."""

import contextlib
import copy
import datetime
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import IO, Any, Self, TypeVar
from urllib import parse

from keystoneauth1 import adapter

from nova_tags.client import (
    costs,
    exceptions,
    lifecycle,
    records,
    reports,
    transport,
    type_names,
)
from nova_tags.client.records import Resource
from nova_tags.client.selection import Selector
from nova_tags.client.transport import Query
from nova_tags.model import errors, ids, protocol, resource_types, rules
from nova_tags.model.resource_types import INSTANCE

_REQUEST_ID_HEADER = 'X-OpenStack-Request-ID'

_TAGS = '/os-ec2-tags'
_POLICIES = '/os-ec2-tag-policies'
# Nova takes 112 KiB in a request unless its operator says otherwise.
_MAX_BODY_BYTES = 100_000

# Several values are alternatives. Each may hold EC2's wildcards, * and ?.
Values = str | Iterable[str] | None
# One with no zone is in UTC.
Time = datetime.datetime | None
Policy = dict[str, Any]
Policies = list[Policy]
# Values by key. None is no tag.
TagsOrNone = Mapping[str, str | None]
# A type, an id, the new values and, if wanted, the values that it must have now.
Update = tuple[str, str, TagsOrNone] | tuple[str, str, TagsOrNone, TagsOrNone]
_Row = TypeVar('_Row')


class Client:
    """Resources are named by type, such as 'instance', and by UUID or EC2 id.

    ``all_projects=True`` does for one call what ``for_all_projects`` does for all.
    """

    def __init__(self, compute: adapter.Adapter, timeout: float | None = None) -> None:
        self._transport = transport.Transport(compute, timeout)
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
        return self._with_header(protocol.OPTIONS_HEADER, ', '.join(words))

    def as_one_request(self, request_id: str | None = None) -> Self:
        """Return a copy whose changes can all be undone by its ``request_id``."""
        return self._with_header(
            _REQUEST_ID_HEADER, request_id or f'req-{uuid.uuid4()}'
        )

    def for_all_projects(self) -> Self:
        """Return a copy whose lists and reports cover every project; for admins.

        On a shared resource, the copy reads and changes the owner's tags. A policy's
        name means the cloud's policy.
        """
        other = copy.copy(self)
        other._covers_all_projects = True
        return other

    @property
    def covers_all_projects(self) -> bool:
        return self._covers_all_projects

    def within(self, window: records.Window) -> Self:
        """Return a copy whose lists hold only this page, and note the next in it."""
        other = copy.copy(self)
        other._transport = self._transport.with_window(window)
        return other

    @property
    def request_id(self) -> str | None:
        return self._transport.headers.get(_REQUEST_ID_HEADER)

    def info(self) -> dict[str, Any]:
        """Return the extension's version, resource_types, features and limits."""
        return self._transport.request('GET', f'{_TAGS}/info')

    def jobs(self) -> dict[str, Any]:
        """Return the last run of each of the agent's jobs; for admins."""
        return self._transport.request('GET', f'{_TAGS}/jobs')

    def list(
        self,
        resource_type: Values = None,
        resource_id: Values = None,
        key: Values = None,
        value: Values = None,
        all_projects: bool = False,
    ) -> Iterator[records.Tag]:
        """Yield every tag that matches, fetching pages as they are needed."""
        query = _query(
            resource_type=resource_type,
            resource_id=resource_id,
            key=key,
            value=value,
            all_tenants=self._all_tenants(all_projects),
        )
        for row in self._transport.paginate(_TAGS, 'tags', query):
            yield _record(records.Tag, row)

    def summary(
        self,
        resource_type: Values = None,
        key: Values = None,
        value: Values = None,
        all_projects: bool = False,
    ) -> dict[str, dict[str, int]]:
        """Count the resources that have each value of each key."""
        summary: dict[str, dict[str, int]] = {}
        for count in self.counts(resource_type, key, value, all_projects):
            by_value = summary.setdefault(count.key, {})
            by_value[count.value] = by_value.get(count.value, 0) + count.resources
        return summary

    def counts(
        self,
        resource_type: Values = None,
        key: Values = None,
        value: Values = None,
        all_projects: bool = False,
    ) -> Iterator[records.Count]:
        """Yield the summary as rows. Over all projects, each project has its own."""
        all_tenants = self._all_tenants(all_projects)
        query = _query(
            resource_type=resource_type, key=key, value=value, all_tenants=all_tenants
        )
        for entry in self._transport.request('GET', f'{_TAGS}/summary', query)['keys']:
            for used in entry['values']:
                by_project = used['projects'] if all_tenants else {None: used['count']}
                for project_id, count in sorted(by_project.items()):
                    yield records.Count(entry['key'], used['value'], project_id, count)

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
        for row in self._transport.paginate(f'{_TAGS}/resources', 'resources', query):
            yield _record(Resource, row)

    def missing(
        self,
        keys: str | Iterable[str],
        resource_type: Values = None,
        all_projects: bool = False,
    ) -> Iterator[tuple[Resource, Sequence[str]]]:
        """Yield each resource that lacks any of the keys, with those that it lacks."""
        required = _as_list(keys)
        for resource in self.resources(resource_type, all_projects=all_projects):
            if lacking := [key for key in required if key not in resource.tags]:
                yield resource, lacking

    def servers(
        self, selector: Selector, all_projects: bool = False
    ) -> Iterator[dict[str, Any]]:
        """Yield Nova's own details of the servers that are selected."""
        # With no selector Nova answers alone, so ask for what every server passes.
        query = selector.as_query() or Selector(not_keys=['']).as_query()
        scope = _query(all_tenants=self._all_tenants(all_projects))
        return self._transport.paginate('/servers/detail', 'servers', [*query, *scope])

    def find(self, name_or_id: str, resource_type: str | None = None) -> Resource:
        """With no type, it is that of the EC2 id, or else 'instance'. 'all' is any."""
        if resource_type == type_names.EVERY_TYPE:
            searched_type = None
        else:
            searched_type = resource_type or INSTANCE.name
        if parsed := ids.parse(name_or_id):
            is_type_in_id = parsed.prefix and not resource_type
            with contextlib.suppress(exceptions.NotFound):
                return self._find_by_id(
                    name_or_id, None if is_type_in_id else searched_type
                )
        found = list(self.resources(searched_type, name=name_or_id))
        if not found:
            noun = resource_types.noun(searched_type) if searched_type else 'resource'
            raise exceptions.NotFound(
                f'No {noun} has the name or id {name_or_id!r}.', 404
            )
        if len(found) > 1:
            candidates = [resource.resource_id for resource in found]
            raise exceptions.Ambiguous(name_or_id, candidates)
        return found[0]

    def _find_by_id(self, resource_id: str, resource_type: str | None) -> Resource:
        found = list(self.resources(resource_type, resource_id=resource_id))
        if len(found) == 1:
            return found[0]
        # An admin reaches other projects' resources, which no list holds.
        type_name = found[0].resource_type if found else resource_type or INSTANCE.name
        body = self._transport.request('GET', _path(type_name, resource_id))
        return Resource(
            type_name, body['resource_id'], body['ec2_id'], None, body['tags']
        )

    def tags_at(
        self, name_or_id: str, at: datetime.datetime, resource_type: str | None = None
    ) -> dict[str, str]:
        """Return the tags that a resource had. One deleted since goes by its id."""
        try:
            found = self.find(name_or_id, resource_type)
            return self.get(found.resource_type, found.resource_id, at)
        except exceptions.Refused:
            if not ids.parse(name_or_id):
                raise
        if resource_type in (None, type_names.EVERY_TYPE):
            change = next(self.history(name_or_id), None)
            resource_type = change.resource_type if change else None
        return self.get(resource_type or INSTANCE.name, name_or_id, at)

    def get(
        self, resource_type: str, resource_id: str, at: Time = None
    ) -> dict[str, str]:
        """With ``at``, return the tags then, also of a resource deleted since."""
        path = _path(resource_type, resource_id)
        query = [*_query(at=_time(at)), *self._scope]
        return self._transport.request('GET', path, query)['tags']

    def update(
        self, resource_type: str, resource_id: str, tags: Mapping[str, str | None]
    ) -> dict[str, str]:
        """Set tags, and remove those that are None. Return all that there are now."""
        path = _path(resource_type, resource_id)
        return self._transport.request(
            'PATCH', path, self._scope, {'tags': dict(tags)}
        )['tags']

    def clear(self, resource_type: str, resource_id: str) -> None:
        """Remove every tag but the 'aws:' ones."""
        self._transport.request(
            'DELETE', _path(resource_type, resource_id), self._scope
        )

    def guest_access(self, server_id: str) -> records.GuestAccess:
        """Tell whether a server can read its tags from the metadata service."""
        path = f'{_path(INSTANCE.name, server_id)}/guest-access'
        return _record(records.GuestAccess, self._transport.request('GET', path))

    def set_guest_access(self, server_id: str, enabled: bool) -> records.GuestAccess:
        path = f'{_path(INSTANCE.name, server_id)}/guest-access'
        answer = self._transport.request('PUT', path, body={'enabled': enabled})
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
            'resources': [
                {'type': type_name, 'id': resource_id}
                for type_name, resource_id in resources
            ],
            'set': dict(set or {}),
            'remove': _as_list(remove),
            'expect': dict(expect or {}),
        }
        self._transport.request('POST', _TAGS, self._scope, body)

    def preview(self, updates: Iterable[Update]) -> dict[int, Sequence[str]]:
        """Return why ``update_each`` would refuse an update, by the update's index."""
        return self._send_updates(f'{_TAGS}/preview', updates)

    def update_each(self, updates: Iterable[Update]) -> dict[int, Sequence[str]]:
        """Make each update that can be made. Return why not, by the update's index."""
        return self._send_updates(f'{_TAGS}/changes', updates)

    def _send_updates(
        self, path: str, updates: Iterable[Update]
    ) -> dict[int, Sequence[str]]:
        problems: dict[int, Sequence[str]] = {}
        sent = 0
        for batch in _request_sized_batches(map(_change_of, updates)):
            body = {'changes': batch}
            answer = self._transport.request('POST', path, self._scope, body)
            for problem in answer['problems']:
                problems[sent + problem['index']] = [problem['message']]
            sent += len(batch)
        return problems

    def policies(self, all_projects: bool = False) -> Policies:
        """Return the policies that the project owns or is bound by."""
        query = _query(all_tenants=self._all_tenants(all_projects))
        return list(self._transport.paginate(_POLICIES, 'policies', query))

    def get_policy(self, name: str) -> Policy:
        return self._transport.request('GET', _policy_path(name), self._scope)['policy']

    def set_policy(
        self, name: str, policy: Policy, dry_run: bool = False
    ) -> tuple[Policy, Sequence[str]]:
        """Return the policy as stored, and warnings of contradictions and of gaps."""
        body = {'policy': policy, 'dry_run': True} if dry_run else {'policy': policy}
        answer = self._transport.request('PUT', _policy_path(name), self._scope, body)
        return answer['policy'], answer['warnings'] + answer['gaps']

    def delete_policy(self, name: str) -> None:
        self._transport.request('DELETE', _policy_path(name), self._scope)

    def compliance(
        self,
        resource_type: Values = None,
        resource_id: Values = None,
        policy: Values = None,
        all_projects: bool = False,
        draft: Policy | None = None,
        draft_name: str | None = None,
    ) -> Iterator[records.Violation]:
        """Yield what breaks the stored policies or, if one is given, the draft."""
        query = _query(
            resource_type=resource_type,
            resource_id=resource_id,
            policy=policy,
            all_tenants=self._all_tenants(all_projects),
        )
        named = {'name': draft_name} if draft_name else {}
        body = None if draft is None else {'policy': draft, **named}
        for row in self._transport.paginate(
            f'{_TAGS}/compliance', 'violations', query, body
        ):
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
        user: Values = None,
        name: Values = None,
        resource_type: Values = None,
        project_id: str | None = None,
    ) -> Iterator[records.Change]:
        """Yield the changes that match, newest first.

        ``user`` is a name or an id, and ``name`` one that a resource has had.
        """
        query = _query(
            resource_id=resource_id,
            key=key,
            user_id=user_id,
            user=user,
            name=name,
            resource_type=resource_type,
            request_id=request_id,
            project_id=project_id,
            since=_time(since),
            until=_time(until),
            all_tenants=self._all_tenants(all_projects),
        )
        for row in self._transport.paginate(f'{_TAGS}/history', 'changes', query):
            yield _record(records.Change, row)

    def undo(
        self, request_id: str, skip_changed: bool = False, dry_run: bool = False
    ) -> records.Undone:
        """Take back all that a request changed, or nothing if any has changed since.

        With ``skip_changed``, the tags that have not changed since are taken back.
        """
        body = {'request_id': request_id, 'skip_changed': skip_changed}
        try:
            return self._undo_from(None, body | {'dry_run': dry_run})
        except exceptions.Refused as error:
            if error.reason != errors.TooManyResources.reason:
                raise
        # Too large for one request. A dry run first, so that a refusal changes nothing.
        expected = self._undo_from('', body | {'dry_run': True})
        return expected if dry_run else self._undo_from('', body)

    def _undo_from(self, marker: str | None, body: Mapping[str, Any]) -> records.Undone:
        undone = records.Undone([], [])
        while True:
            part = body if marker is None else {**body, 'marker': marker}
            answer = self._transport.request('POST', f'{_TAGS}/undo', body=part)
            undone.changes.extend(_records(records.Change, answer['changes']))
            undone.skipped.extend(_records(records.Skipped, answer['skipped']))
            if not (marker := answer['marker']):
                return undone

    def usage(
        self,
        key: str,
        start: Time = None,
        end: Time = None,
        restate: bool = False,
        all_projects: bool = False,
        rates: Mapping[str, Any] | None = None,
    ) -> records.Usage:
        """Return the hours for each value of a key; by default, this month's.

        They are priced by ``rates`` or else by the cloud's, if it has any.
        """
        query = _query(
            key=key,
            start=_time(start),
            end=_time(end),
            restate=_flag(restate),
            all_tenants=self._all_tenants(all_projects),
        )
        method, body = _priced_by(rates)
        answer = self._transport.request(method, f'{_TAGS}/usage', query, body)
        return records.Usage.from_answer(answer, 'usage', 'warnings')

    def export_usage(
        self,
        file: IO[bytes],
        key: str,
        start: Time = None,
        end: Time = None,
        restate: bool = False,
        by: str | None = None,
        rates: Mapping[str, Any] | None = None,
    ) -> str:
        """Write CSV, by 'value', 'project' or 'resource'. Return the file's name."""
        query = _query(
            key=key, start=_time(start), end=_time(end), restate=_flag(restate), by=by
        )
        method, body = _priced_by(rates)
        path = f'{_TAGS}/usage/csv'
        return self._transport.download(
            method, path, [*query, *self._scope], file, body
        )

    @property
    def costs(self) -> costs.Costs:
        """The requests for rates, closed bills and budgets."""
        return costs.Costs(self._transport, self._scope)

    @property
    def lifecycle(self) -> lifecycle.Lifecycle:
        """The requests for guards, expiry and schedules."""
        return lifecycle.Lifecycle(self._transport, self._scope)

    @property
    def reports(self) -> reports.Reports:
        return reports.Reports(self._transport, self._scope)

    @property
    def _scope(self) -> Query:
        return _query(all_tenants=_flag(self._covers_all_projects))

    def _all_tenants(self, is_asked: bool) -> str | None:
        return _flag(is_asked or self._covers_all_projects)

    def _with_header(self, name: str, value: str) -> Self:
        other = copy.copy(self)
        other._transport = self._transport.with_header(name, value)
        return other


def _path(resource_type: str, resource_id: str) -> str:
    return f'{_TAGS}/{parse.quote(resource_type, "")}/{parse.quote(resource_id, "")}'


def _policy_path(name: str) -> str:
    return f'{_POLICIES}/{parse.quote(name, "")}'


def _change_of(update: Update) -> dict[str, Any]:
    type_name, resource_id, tags, *expected = update
    change = {'type': type_name, 'id': resource_id, 'tags': dict(tags)}
    if expected:
        change['expect'] = dict(expected[0])
    return change


def _request_sized_batches(items: Iterable[Any]) -> Iterator[Sequence[Any]]:
    batch: list[Any] = []
    size = 0
    for item in items:
        item_size = len(transport.encode(item)) + len(',')
        is_full = (
            size + item_size > _MAX_BODY_BYTES or len(batch) == rules.MAX_RESOURCES
        )
        if batch and is_full:
            yield batch
            batch, size = [], 0
        batch.append(item)
        size += item_size
    if batch:
        yield batch


def _record(record_class: type[_Row], row: Mapping[str, Any]) -> _Row:
    """Pass over the fields that a later server adds."""
    fields = record_class._fields  # type: ignore[attr-defined]
    return record_class(**{name: row[name] for name in fields if name in row})


def _records(
    record_class: type[_Row], rows: Iterable[Mapping[str, Any]]
) -> Iterator[_Row]:
    return (_record(record_class, row) for row in rows)


def _flag(wanted: bool) -> str | None:
    return '1' if wanted else None


def _time(moment: Time) -> str | None:
    return moment.isoformat() if moment else None


def _as_list(values: str | Iterable[str]) -> Sequence[str]:
    return [values] if isinstance(values, str) else [*values]


def _query(**parameters: Values) -> Query:
    query = []
    for name, given in parameters.items():
        if given is not None:
            if not (values := _as_list(given)):
                raise exceptions.EmptyFilter(name)
            query += [(name, value) for value in values]
    return query


def _priced_by(rates: Mapping[str, Any] | None) -> tuple[str, Any]:
    """Return a usage request's method and body."""
    return ('GET', None) if rates is None else ('POST', {'rates': dict(rates)})
