"""``GET /servers`` narrowed by tag.

Nova's own controller answers, so its policy, microversions, sorting, paging and other
filters all hold. We only narrow the search that it makes.
"""

import collections
import functools
from collections.abc import Callable
from typing import Any
from urllib import parse

import webob

from nova_tags import filters, host, service
from nova_tags.caller import Caller
from nova_tags.native import wire
from nova_tags.resources import servers, types

_NEGATION = 'not-'
# A longer list of UUIDs costs more in SQL than skipping the other servers does.
_MAX_UUIDS_IN_SEARCH = 20_000

_server_lists = functools.cache(host.ServerLists)


def is_tag_parameter(name: str) -> bool:
    return filters.is_tag_filter(name.removeprefix(_NEGATION))


def has_tag_parameters(query_string: str) -> bool:
    pairs = parse.parse_qsl(query_string, keep_blank_values=True)
    return any(is_tag_parameter(name) for name, _ in pairs)


def narrowed(request: webob.Request, caller: Caller, action: str) -> webob.Response:
    parameters = wire.query(request)
    ours = [pair for pair in parameters if is_tag_parameter(pair[0])]
    selection = _Selection(caller, ours, wire.wants_all_projects(parameters))

    # From microversion 2.75, Nova refuses parameters that it does not know.
    novas = [pair for pair in parameters if not is_tag_parameter(pair[0])]
    inner = request.copy_get()
    inner.query_string = parse.urlencode(novas)
    inner.environ['wsgiorg.routing_args'] = ((), {'action': action})
    response = inner.get_response(
        _server_lists().application(
            lambda get_all: functools.partial(selection.search, get_all)
        )
    )

    if response.status_code == 200 and b'"servers_links"' in response.body:
        body = response.json_body
        for link in body.get('servers_links', []):
            link['href'] = wire.url_with(link['href'], ours)
        response.json_body = body
    return response


class _Selection:
    def __init__(
        self, caller: Caller, parameters: wire.Query, all_projects: bool
    ) -> None:
        values = collections.defaultdict(list)
        for name, value in parameters:
            values[name].append(value)
        given = [filters.Filter(*each) for each in values.items()]
        filters.check_limits(given)
        matching = functools.partial(
            service.get().matching, caller, types.INSTANCE, all_projects=all_projects
        )

        self._excluded: set[str] = set()
        for name, its_values in given:
            if name.startswith(_NEGATION):
                wanted = filters.Filter(name.removeprefix(_NEGATION), its_values)
                self._excluded |= matching([wanted])
        # None stands for every server of the cloud.
        self._included: set[str] | None = None
        if positive := [each for each in given if filters.is_tag_filter(each.name)]:
            self._included = matching(positive) - self._excluded
        elif not all_projects:
            self._included = servers.uuids_in(caller.project_id) - self._excluded

    def search(
        self,
        get_all: Callable[..., Any],
        context: Any,
        *,
        search_opts: dict[str, Any],
        limit: int,
        marker: str | None,
        **arguments: Any,
    ) -> Any:
        """Stand in for Nova's ``get_all``."""
        if self._included is not None and len(self._included) <= _MAX_UUIDS_IN_SEARCH:
            # An admin may have asked for a UUID, and that still has to hold.
            search_opts = {'uuid': sorted(self._included), **search_opts}
        # For a cell that is down, Nova would add servers that passed no filter.
        arguments['cell_down_support'] = False
        found: list[Any] = []
        while True:
            page = get_all(
                context,
                search_opts=dict(search_opts),
                limit=limit,
                marker=marker,
                **arguments,
            )
            # Nova has no "not in", and its ip filters widen a list of UUIDs.
            found += filter(self._selects, page)
            if len(found) >= limit or len(page) < limit:
                page.objects = found[:limit]
                return page
            marker = page[-1].uuid

    def _selects(self, server: Any) -> bool:
        if server.deleted or server.uuid in self._excluded:
            return False
        return self._included is None or server.uuid in self._included
