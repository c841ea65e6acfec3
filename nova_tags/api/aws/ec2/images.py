"""DescribeImages."""

from oslo_utils import timeutils

from nova_tags import policy
from nova_tags.api.aws import values
from nova_tags.api.aws.action import Action, Arguments, Result
from nova_tags.api.aws.ec2 import finder
from nova_tags.api.aws.ec2.arguments import FILTERS_AND_PAGES, owned_by
from nova_tags.api.aws.ec2.fields import Field, Item
from nova_tags.backends import remote
from nova_tags.model import filters
from nova_tags.resources.caller import Caller
from nova_tags.resources.glance import IMAGE, OPEN_VISIBILITIES
from nova_tags.service import Service

_IMAGE_STATES = {
    'active': 'available',
    'deactivated': 'disabled',
    'killed': 'failed',
    'pending_delete': 'deregistered',
}


def describe_images(service: Service, caller: Caller, arguments: Arguments) -> Result:
    implied = []
    if 'Owners' in arguments:
        implied.append(owned_by(caller, arguments['Owners']))
    if 'ExecutableUsers' in arguments:
        publicity = {'all': 'true', 'self': 'false', caller.project_id: 'false'}
        wanted = [publicity[u] for u in arguments['ExecutableUsers'] if u in publicity]
        implied.append(filters.Filter('is-public', wanted))
    found, token = _IMAGES.find(service, caller, arguments, 'ImageIds', implied)
    return {'Images': found, 'NextToken': token}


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


_IMAGES = finder.Finder(
    IMAGE,
    finder.remote_loader(IMAGE, _image),
    {
        'architecture': Field('Architecture'),
        'creation-date': Field('CreationDate'),
        'description': Field('Description'),
        'image-id': Field('ImageId', IMAGE),
        'image-type': Field('ImageType'),
        'is-public': Field('Public'),
        'name': Field('Name'),
        'owner-id': Field('OwnerId'),
        'state': Field('State'),
    },
)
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
)
