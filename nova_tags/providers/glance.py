"""Glance's images.

Anyone can choose an image's UUID and offer it to any project. So only what the project
owns or accepted, and what an admin made public, is in its list.
"""

import contextlib
import json
from collections.abc import Sequence

from nova_tags.backends import services
from nova_tags.backends.remote import Query
from nova_tags.model.meters import Size
from nova_tags.model.records import ApiRecord
from nova_tags.providers import rest
from nova_tags.providers.base import Ownership
from nova_tags.providers.caller import Caller

OPEN_VISIBILITIES = ('public', 'community')


def _hidden_too(*queries: Query) -> list[Query]:
    return [
        {**query, 'os_hidden': hidden} for query in queries for hidden in (False, True)
    ]


def _project_queries(caller: Caller) -> list[Query]:
    if not caller.is_admin:
        return _hidden_too({})
    # Glance cannot list for an admin what its project has accepted.
    return _hidden_too({'owner': caller.project_id}, {'visibility': 'public'})


def _ownerships(
    caller: Caller, images: Sequence[ApiRecord], in_project_list: bool
) -> list[Ownership]:
    def ownership(image: ApiRecord) -> Ownership:
        visibility = image['visibility']
        if visibility == 'public':
            return Ownership.PUBLIC
        if visibility == 'community':
            return Ownership.OFFERED
        if visibility != 'shared':
            return Ownership.FOREIGN
        if not caller.is_admin:
            # Glance shows it only to a member, and lists it by default once accepted.
            return Ownership.SHARED if in_project_list else Ownership.OFFERED
        path = f'/images/{image["id"]}/members/{caller.project_id}'
        if not (member := caller.remote.get(services.GLANCE, path)):
            return Ownership.FOREIGN
        return Ownership.SHARED if member['status'] == 'accepted' else Ownership.OFFERED

    return list(map(ownership, images))


IMAGE = rest.RestProvider(
    'image',
    service=services.GLANCE,
    path='/images',
    owner_field='owner',
    strings_field='tags',
    size=lambda image: Size(stored_bytes=image.get('size') or 0),
    project_queries=_project_queries,
    all_projects_queries=_hidden_too({'visibility': 'all', 'member_status': 'all'}),
    owner_queries=lambda caller, owner: _hidden_too(
        {'visibility': 'all', 'owner': owner}
    ),
    sorting={'sort': 'id:asc'},
    shares_outside_project_list=True,
    # Glance keeps a UUID in the letter case that its creator chose.
    id_query=lambda uuids: {'id': 'in:' + ','.join([*uuids, *map(str.upper, uuids)])},
    ownerships=_ownerships,
)

PROVIDERS = [IMAGE]


def members_of(caller: Caller, uuid: str) -> list[str]:
    """Glance refuses the question for an image that cannot have members."""
    answer = caller.remote.get(services.GLANCE, f'/images/{uuid}/members') or {}
    return [member['member_id'] for member in answer.get('members', [])]


def volumes_of(image: ApiRecord) -> list[ApiRecord]:
    """Return the volumes that Nova noted as it made the image.

    Its owner can write anything there, which must not fail another project's list.
    """
    with contextlib.suppress(ValueError, TypeError, AttributeError, RecursionError):
        return [
            disk
            for disk in json.loads(image.get('block_device_mapping', '[]'))
            if disk.get('destination_type', 'volume') == 'volume'
        ]
    return []
