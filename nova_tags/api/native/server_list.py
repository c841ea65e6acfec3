"""``GET /servers`` narrowed by tag.

Nova's own controller answers, so its policy, microversions, sorting, paging and other
filters all hold. We only narrow the search that it makes.
"""

import functools
from collections.abc import Callable
from typing import Any
from urllib import parse

import webob
from oslo_log import log

from nova_tags.api.native import wire
from nova_tags.model import errors, filters
from nova_tags.model.resource_types import INSTANCE
from nova_tags.providers.caller import Caller
from nova_tags.service import Service, describe

LOG = log.getLogger(__name__)

# A longer list of UUIDs costs more in SQL than skipping the other servers does.
_MAX_UUIDS_IN_SEARCH = 20_000


def has_tag_parameters(query_string: str) -> bool:
    pairs = parse.parse_qsl(query_string, keep_blank_values=True)
    return any(filters.is_selector(name) for name, _ in pairs)


def narrowed(
    service: Service, request: webob.Request, caller: Caller, action: str
) -> webob.Response:
    parameters = wire.query(request)
    ours = [(name, value) for name, value in parameters if filters.is_selector(name)]
    narrowing = _Narrowing(service, wire.scoped(service, caller, parameters), ours)

    # From microversion 2.75, Nova refuses parameters that it does not know.
    novas = [
        (name, value) for name, value in parameters if not filters.is_selector(name)
    ]
    inner = request.copy_get()
    inner.query_string = parse.urlencode(novas)
    inner.environ['wsgiorg.routing_args'] = ((), {'action': action})
    response = inner.get_response(
        describe.nova_server_list(
            lambda get_all: functools.partial(narrowing.search, get_all)
        )
    )

    # Nova skips the search when it can tell that nothing matches.
    if response.status_code == 200 and not narrowing.ran and response.json['servers']:
        LOG.error(
            "Nova's server list did not run our search, so it is not narrowed. This "
            'release of nova-tags does not support this Nova.'
        )
        raise errors.Unavailable('Listing servers by tag')
    if response.status_code == 200 and b'"servers_links"' in response.body:
        body = response.json_body
        for link in body.get('servers_links', []):
            link['href'] = wire.url_with(link['href'], ours)
        response.json_body = body
    return response


class _Narrowing:
    ran = False

    def __init__(
        self,
        service: Service,
        caller: Caller,
        parameters: wire.Query,
    ) -> None:
        self._selection = service.tags.select(
            caller, INSTANCE.name, wire.selectors(parameters)
        )
        self._uuids = self._selection.included
        if self._uuids is None and not caller.scope.is_all_projects:
            self._uuids = set(describe.server_uuids(caller)) - self._selection.excluded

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
        self.ran = True
        if self._uuids is not None and len(self._uuids) <= _MAX_UUIDS_IN_SEARCH:
            # An admin may have asked for a UUID, and that still has to hold.
            search_opts = {'uuid': sorted(self._uuids), **search_opts}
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
        return not server.deleted and self._selection.includes(server.uuid)
