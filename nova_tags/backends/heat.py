"""Asks Heat which resources are in stacks, for those that its plugin has not tagged."""

from urllib import parse

from nova_tags.backends import services
from nova_tags.backends.remote import Remote
from nova_tags.model import errors
from nova_tags.model.records import ApiRecord

HEAT = services.Service('Heat', 'orchestration', 'v1', ())
_PAGE_SIZE = 100
# Heat lowers this to its own limit.
_ANY_DEPTH = 100


def resource_ids(admin: Remote, project_id: str) -> set[str]:
    """Return the ids of all that the project's stacks hold."""
    if admin.catalog_lacks(HEAT):
        return set()
    admin.require_known_region(HEAT)
    found = set()
    query = {'tenant': project_id, 'show_hidden': True, 'limit': _PAGE_SIZE}
    while stacks := _required(admin, f'/stacks?{parse.urlencode(query)}')['stacks']:
        for stack in stacks:
            path = f'/stacks/{parse.quote(stack["stack_name"])}/{stack["id"]}/resources'
            resources = _required(admin, f'{path}?nested_depth={_ANY_DEPTH}')[
                'resources'
            ]
            found |= {resource['physical_resource_id'] for resource in resources}
        query['marker'] = stacks[-1]['id']
    return found


def _required(admin: Remote, path: str) -> ApiRecord:
    if (answer := admin.probe(HEAT, path)) is None:
        raise errors.Unavailable("Heat's list of a stack's resources")
    return answer
