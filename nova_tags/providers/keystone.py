"""Keystone's projects, as a policy names them."""

import re
from urllib import parse

from nova_tags.backends.services import KEYSTONE
from nova_tags.model import errors
from nova_tags.model.errors import quoted
from nova_tags.providers.caller import Caller

_GENERATED_ID = re.compile('[0-9a-f]{32}')


def resolve_project(caller: Caller, name_or_id: str) -> str:
    """Return a project's id, or raise why the text names no one project."""
    # An id is not looked up, so that a policy can outlive one of its projects.
    if _GENERATED_ID.fullmatch(name_or_id) or name_or_id == caller.project_id:
        return name_or_id
    found = _find(caller, name_or_id)
    if found is None:
        if name_or_id == caller.context.project_name:
            return caller.project_id
        raise errors.Forbidden(
            f'Keystone does not let you look up the project {quoted(name_or_id)}. '
            f'Give its id.'
        )
    if not found:
        raise errors.InvalidInput(
            f'The tag policy is not valid: no project has the name or id '
            f'{quoted(name_or_id)}'
        )
    if len(found) > 1:
        raise errors.InvalidInput(
            f'The tag policy is not valid: several domains have a project named '
            f'{quoted(name_or_id)}. Give one of these ids: {", ".join(sorted(found))}'
        )
    return found[0]


def _find(caller: Caller, name_or_id: str) -> list[str] | None:
    """Return None if the caller may not list projects."""
    query = parse.urlencode({'name': name_or_id})
    listing = caller.remote.get(KEYSTONE, f'/projects?{query}')
    if listing is None:
        return None
    if listing['projects']:
        return [project['id'] for project in listing['projects']]
    # A cloud that was migrated can have ids of another form.
    is_id_like = re.fullmatch(r'[\w-]+', name_or_id, re.ASCII)
    if is_id_like and caller.remote.get(KEYSTONE, f'/projects/{name_or_id}'):
        return [name_or_id]
    return []
