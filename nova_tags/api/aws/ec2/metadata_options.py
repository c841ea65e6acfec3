"""ModifyInstanceMetadataOptions, and the options in an instance's record."""

import dataclasses
from collections.abc import Iterable, Iterator

from nova_tags import policy
from nova_tags.api.aws import faults
from nova_tags.api.aws.action import Action, Arguments, Result
from nova_tags.api.aws.ec2 import finder
from nova_tags.api.aws.ec2.arguments import require, require_as_is
from nova_tags.api.aws.ec2.fields import Field, Item
from nova_tags.model import errors, paging
from nova_tags.providers import lookup
from nova_tags.providers.caller import Caller
from nova_tags.providers.nova import INSTANCE
from nova_tags.service import Service

# Nova's metadata service has no tokens, and cannot be turned off for one server.
_FIXED = {'HttpEndpoint': 'enabled', 'HttpTokens': 'optional'}
_TAGS = 'InstanceMetadataTags'
_FIELDS = {
    'metadata-options.http-endpoint': Field('MetadataOptions.HttpEndpoint'),
    'metadata-options.http-tokens': Field('MetadataOptions.HttpTokens'),
    'metadata-options.instance-metadata-tags': Field(f'MetadataOptions.{_TAGS}'),
    'metadata-options.state': Field('MetadataOptions.State'),
}


def _options(shows_tags: bool) -> Item:
    return {
        'State': 'applied',
        **_FIXED,
        _TAGS: 'enabled' if shows_tags else 'disabled',
    }


def added_to(instances: finder.Finder, service: Service) -> finder.Finder:
    def load(
        caller: Caller, uuids: Iterable[str] | None, after: str, needed: int
    ) -> Iterator[finder.Found]:
        for batch in paging.batches(
            instances.load(caller, uuids, after, needed), needed
        ):
            enabled = service.guest_access.enabled(caller, [uuid for uuid, _ in batch])
            for uuid, item in batch:
                yield uuid, item | {'MetadataOptions': _options(uuid in enabled)}

    known = {**instances.known_fields, **_FIELDS}
    return dataclasses.replace(instances, load=load, known_fields=known)


def _server(arguments: Arguments) -> lookup.Reference:
    require(arguments, 'InstanceId')
    require_as_is(arguments, _FIXED)
    if arguments.get(_TAGS) not in (None, 'enabled', 'disabled'):
        raise errors.InvalidInput(f'{_TAGS} must be enabled or disabled')
    if not (server := lookup.reference(given := arguments['InstanceId'], INSTANCE)):
        raise faults.Fault(
            'InvalidInstanceID.Malformed', str(errors.MalformedId([given]))
        )
    return server


def modify(service: Service, caller: Caller, arguments: Arguments) -> Result:
    server = _server(arguments)
    if _TAGS in arguments:
        access = service.guest_access.set(caller, server, arguments[_TAGS] == 'enabled')
    else:
        access = service.guest_access.show(caller, server)
    return {
        'InstanceId': INSTANCE.ec2_id(access.resource_key.resource_id),
        'InstanceMetadataOptions': _options(access.enabled),
    }


MODIFY = Action(
    'ModifyInstanceMetadataOptions',
    modify,
    [policy.WRITE],
    ['InstanceId', _TAGS, *_FIXED],
    lambda service, caller, arguments: service.guest_access.check(
        caller, _server(arguments)
    ),
)
