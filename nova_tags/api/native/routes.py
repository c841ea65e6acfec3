"""The native API's paths, below ``/os-ec2-``, and their handlers."""

import functools
import re
from collections.abc import Callable
from typing import Any, NamedTuple

import webob

from nova_tags import faults
from nova_tags.api.native import (
    bills,
    budgets,
    cinder,
    guest_access,
    history,
    info,
    jobs,
    lifecycle,
    listing,
    policies,
    tags,
    usage,
)


class Route(NamedTuple):
    # The metrics' label "action". Operators' queries hold it, so it never changes.
    metric: str
    # Called with the service, the request, the caller and the path's named parts.
    handler: Callable[..., webob.Response]

    def bind(self, **arguments: Any) -> 'Route':
        return Route(self.metric, functools.partial(self.handler, **arguments))


_USAGE = Route('history.usage', usage.show)
_USAGE_FILE = Route('usage.download', usage.download)
_GUARDED = Route('lifecycle.guarded', lifecycle.guarded)
_LIFECYCLE = Route('lifecycle.coming', lifecycle.coming)
_COMPLIANCE = Route('policies.compliance', policies.compliance)

ROUTES: dict[str, dict[str, Route]] = {
    'bound-projects': {'GET': Route('cinder.bound_projects', cinder.bound_projects)},
    'tags': {
        'GET': Route('listing.tags', listing.tags),
        'POST': Route('tags.change_many', tags.change_many),
    },
    'tags/bills': {
        'GET': Route('bills.index', bills.index),
        'POST': Route('bills.close', bills.close),
    },
    'tags/bills/(?P<bill_id>[^/]+)': {'GET': Route('bills.show', bills.show)},
    'tags/bills/(?P<bill_id>[^/]+)/csv': {
        'GET': Route('bills.download', bills.download)
    },
    'tags/bills/(?P<bill_id>[^/]+)/focus': {
        'GET': Route('bills.focus', bills.download_focus)
    },
    'tags/changes': {'POST': Route('tags.change_each', tags.change_each)},
    'tags/cinder-resources': {'POST': Route('cinder.new', cinder.new_resource)},
    'tags/cinder-metadata': {'POST': Route('cinder.metadata', cinder.changed_metadata)},
    'tags/compliance': {'GET': _COMPLIANCE, 'POST': _COMPLIANCE},
    'tags/compliance/share': {
        'GET': Route('policies.share', policies.compliance_share)
    },
    'tags/compliance/sorted': {
        'GET': Route('policies.sorted', policies.sorted_compliance)
    },
    'tags/guards': {'POST': Route('lifecycle.guards', lifecycle.check_guards)},
    'tags/history': {'GET': Route('history.index', history.index)},
    'tags/info': {'GET': Route('info.show', info.show)},
    'tags/inheritance': {'POST': Route('policies.inheritance', policies.inheritance)},
    'tags/instance/(?P<server_id>[^/]+)/guest-access': {
        'GET': Route('guests.show', guest_access.show),
        'PUT': Route('guests.update', guest_access.update),
    },
    'tags/jobs': {'GET': Route('jobs.index', jobs.index)},
    'tags/instance/(?P<server_id>[^/]+)/renew': {
        'POST': Route('lifecycle.renew', lifecycle.renew)
    },
    'tags/lifecycle': {'GET': _LIFECYCLE, 'POST': _LIFECYCLE},
    'tags/lifecycle/guarded': {'GET': _GUARDED, 'POST': _GUARDED},
    'tags/lifecycle/history': {'GET': Route('lifecycle.taken', lifecycle.taken)},
    'tags/preview': {'POST': Route('tags.preview', tags.preview)},
    'tags/resources': {'GET': Route('listing.resources', listing.resources)},
    'tags/resources/sorted': {'GET': Route('listing.sorted', listing.sorted_resources)},
    'tags/summary': {'GET': Route('listing.summary', listing.summary)},
    'tags/undo': {'POST': Route('history.undo', history.undo)},
    'tags/usage': {'GET': _USAGE, 'POST': _USAGE},
    'tags/usage/days': {'GET': Route('usage.by_day', usage.by_day)},
    'tags/usage/resources': {'GET': Route('usage.by_resource', usage.by_resource)},
    'tags/usage/csv': {'GET': _USAGE_FILE, 'POST': _USAGE_FILE},
    'tags/(?P<type_name>[^/]+)/(?P<resource_id>[^/]+)': {
        'GET': Route('tags.show', tags.show),
        'PATCH': Route('tags.update', tags.update),
        'DELETE': Route('tags.clear', tags.clear),
    },
    'tag-budgets': {'GET': Route('budgets.index', budgets.index)},
    'tag-budgets/(?P<name>[^/]+)': {
        'GET': Route('budgets.show', budgets.show),
        'PUT': Route('budgets.put', budgets.put),
        'DELETE': Route('budgets.delete', budgets.delete),
    },
    'tag-rates': {
        'GET': Route('rates.show', usage.show_rates),
        'PUT': Route('rates.put', usage.put_rates),
    },
    'tag-policies': {'GET': Route('policies.index', policies.index)},
    'tag-policies/(?P<name>[^/]+)': {
        'GET': Route('policies.show', policies.show),
        'PUT': Route('policies.put', policies.put),
        'DELETE': Route('policies.delete', policies.delete),
    },
}


def find(path: str, method: str) -> Route:
    for pattern, by_method in ROUTES.items():
        if found := re.fullmatch(pattern, path):
            if method not in by_method:
                return _UNKNOWN.bind(methods=list(by_method))
            parts = found.groupdict().items()
            return by_method[method].bind(
                **{name: decode(part) for name, part in parts}
            )
    return _UNKNOWN.bind(methods=[])


def decode(path_part: str) -> str:
    """WSGI hands a path over as Latin-1."""
    return path_part.encode('latin-1').decode(errors='replace')


def _unknown(*_: Any, methods: list[str]) -> webob.Response:
    if not methods:
        return faults.fault(404, 'InvalidAction', 'The resource could not be found.')
    response = faults.fault(
        405, 'InvalidHttpRequest', 'The method is not allowed for this resource.'
    )
    response.allow = methods
    return response


_UNKNOWN = Route('middleware.unknown', _unknown)
