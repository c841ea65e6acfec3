"""Glance's images."""

from nova_tags.backends import remote
from nova_tags.resources import remote_type
from nova_tags.resources.caller import Caller

OPEN_VISIBILITIES = ('public', 'community')


def _image_is_shared(caller: Caller, image: remote.Item) -> bool:
    if image['visibility'] == 'shared':
        membership = f'/images/{image["id"]}/members/{caller.project_id}'
        return caller.remote.get(remote.GLANCE, membership) is not None
    return image['visibility'] in OPEN_VISIBILITIES


IMAGE = remote_type.RemoteType(
    'image',
    'ami',
    'InvalidAMIID',
    service=remote.GLANCE,
    path='/images',
    owner_field='owner',
    listings=[
        {'visibility': 'all', 'member_status': 'all', 'os_hidden': hidden}
        for hidden in (False, True)
    ],
    # Glance keeps a UUID in the letter case that its creator chose.
    id_query=lambda uuids: {'id': 'in:' + ','.join([*uuids, *map(str.upper, uuids)])},
    is_shared=_image_is_shared,
)
