"""DescribeImages."""

import functools

from oslo_utils import timeutils

from nova_tags import policy
from nova_tags.api.aws import values
from nova_tags.api.aws.action import Action, Arguments, Result
from nova_tags.api.aws.ec2 import finder
from nova_tags.api.aws.ec2.arguments import FILTERS_AND_PAGES, given_filters, owned_by
from nova_tags.api.aws.ec2.fields import Field, Item
from nova_tags.backends import remote
from nova_tags.model import errors, filters
from nova_tags.resources import remote_type
from nova_tags.resources.caller import Caller
from nova_tags.resources.glance import IMAGE, OPEN_VISIBILITIES
from nova_tags.service import Service

_IMAGE_STATES = {
    'active': 'available',
    'deactivated': 'disabled',
    'killed': 'failed',
    'pending_delete': 'deregistered',
}
_ENABLED_STATES = sorted({*_IMAGE_STATES.values(), 'pending'} - {'disabled'})
# Each costs a call to Glance.
_MAX_OWNERS = 50


def describe_images(service: Service, caller: Caller, arguments: Arguments) -> Result:
    implied = []
    if 'Owners' in arguments:
        implied.append(owned_by(caller, arguments['Owners']))
    if 'ExecutableUsers' in arguments:
        publicity = {'all': 'true', 'self': 'false', caller.project_id: 'false'}
        wanted = [publicity[u] for u in arguments['ExecutableUsers'] if u in publicity]
        implied.append(filters.Filter('is-public', wanted))
    if not arguments.get('IncludeDisabled') and 'ImageIds' not in arguments:
        implied.append(filters.Filter('state', _ENABLED_STATES))
    everything = functools.partial(_listed, owners=_owners(arguments))
    images = finder.Finder(
        IMAGE, finder.remote_loader(IMAGE, _image, everything), _FIELDS
    )
    found, token = images.find(service, caller, arguments, 'ImageIds', implied)
    return {'Images': found, 'NextToken': token}


def _owners(arguments: Arguments) -> list[str]:
    by_filter = [f.values for f in given_filters(arguments) if f.name == 'owner-id']
    return sorted(set(arguments.get('Owners', [])).union(*by_filter) - {'self'})


def _listed(caller: Caller, owners: list[str]) -> list[remote_type.Found]:
    """List as Glance does. Naming an owner adds what that project offers."""
    near = [each for each in IMAGE.near(caller) if not each['os_hidden']]
    found = {each.resource.id: each for each in IMAGE.listed(caller, near)}
    if len(owners) > _MAX_OWNERS:
        raise errors.InvalidInput(f'A request can name at most {_MAX_OWNERS} owners')
    theirs = [{**IMAGE.far[0], 'owner': each} for each in owners]
    for each in IMAGE.listed(caller, theirs, is_near=False):
        found.setdefault(each.resource.id, each)
    return list(found.values())


def _image(caller: Caller, image: remote.Item) -> Item:
    return {
        'ImageId': IMAGE.ec2_id(image['id']),
        'State': _IMAGE_STATES.get(image['status'], 'pending'),
        'OwnerId': image['owner'],
        'CreationDate': values.as_text(timeutils.parse_isotime(image['created_at'])),
        'Public': image['visibility'] in OPEN_VISIBILITIES,
        'Architecture': image.get('architecture'),
        'ImageType': 'machine',
        'Name': image['name'],
        'Description': image.get('description'),
    }


_FIELDS = {
    'architecture': Field('Architecture'),
    'creation-date': Field('CreationDate'),
    'description': Field('Description'),
    'image-id': Field('ImageId', IMAGE),
    'image-type': Field('ImageType'),
    'is-public': Field('Public'),
    'name': Field('Name'),
    'owner-id': Field('OwnerId'),
    'state': Field('State'),
}
DESCRIBE_IMAGES = Action(
    'DescribeImages',
    describe_images,
    [policy.READ],
    [
        *FILTERS_AND_PAGES,
        'ImageIds',
        'Owners',
        'ExecutableUsers',
        'IncludeDisabled',
        # No image is deprecated, so the answer is right either way.
        'IncludeDeprecated',
    ],
    IMAGE.require_listing,
)
