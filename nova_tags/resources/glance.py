"""Glance's images.

Anyone can choose an image's UUID and offer it to any project. So only what the project
owns or accepted, and what an admin made public, is near it.
"""

import contextlib
import json
from collections.abc import Sequence

from nova_tags.backends import services
from nova_tags.backends.remote import Item, Query
from nova_tags.resources import remote_type
from nova_tags.resources.base import Standing
from nova_tags.resources.caller import Caller

OPEN_VISIBILITIES = ('public', 'community')


def _hidden_too(*queries: Query) -> list[Query]:
    return [
        {**each, 'os_hidden': hidden} for each in queries for hidden in (False, True)
    ]


def _near(caller: Caller) -> list[Query]:
    if not caller.sees_everything:
        return _hidden_too({})
    # Glance cannot list for an admin what its project has accepted.
    return _hidden_too({'owner': caller.project_id}, {'visibility': 'public'})


def _standings(caller: Caller, images: Sequence[Item], is_near: bool) -> list[Standing]:
    def standing(image: Item) -> Standing:
        visibility = image['visibility']
        if visibility == 'public':
            return Standing.PUBLIC
        if visibility == 'community':
            return Standing.OFFERED
        if visibility != 'shared':
            return Standing.FOREIGN
        if not caller.sees_everything:
            # Glance shows it only to a member, and lists it by default once accepted.
            return Standing.SHARED if is_near else Standing.OFFERED
        path = f'/images/{image["id"]}/members/{caller.project_id}'
        if not (member := caller.remote.get(services.GLANCE, path)):
            return Standing.FOREIGN
        return Standing.SHARED if member['status'] == 'accepted' else Standing.OFFERED

    return list(map(standing, images))


IMAGE = remote_type.RemoteType(
    'image',
    'ami',
    'InvalidAMIID',
    old_prefixes=('aki', 'ari'),
    service=services.GLANCE,
    path='/images',
    owner_field='owner',
    near=_near,
    far=_hidden_too({'visibility': 'all', 'member_status': 'all'}),
    shares_from_afar=True,
    # Glance keeps a UUID in the letter case that its creator chose.
    id_query=lambda uuids: {'id': 'in:' + ','.join([*uuids, *map(str.upper, uuids)])},
    standings=_standings,
)


def volumes_of(image: Item) -> list[Item]:
    """Return the volumes that Nova noted as it made the image.

    Its owner can write anything there, which must not fail another project's list.
    """
    with contextlib.suppress(ValueError, TypeError, AttributeError, RecursionError):
        return [
            each
            for each in json.loads(image.get('block_device_mapping', '[]'))
            if each.get('destination_type', 'volume') == 'volume'
        ]
    return []
