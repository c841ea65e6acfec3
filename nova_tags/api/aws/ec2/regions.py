"""DescribeRegions and DescribeAvailabilityZones."""

from collections.abc import Mapping

from nova_tags import policy
from nova_tags.api.aws.action import Action, Arguments, Result
from nova_tags.api.aws.ec2 import fields
from nova_tags.api.aws.ec2.arguments import (
    given_filters,
)
from nova_tags.api.aws.ec2.fields import Field, Item
from nova_tags.model import errors, nova_rules
from nova_tags.providers.caller import Caller
from nova_tags.service import Service, describe

_NO_OPT_IN = 'opt-in-not-required'
_REGION_FIELDS = {
    'endpoint': Field('Endpoint'),
    'opt-in-status': Field('OptInStatus'),
    'region-name': Field('RegionName'),
}
_ZONE_FIELDS = {
    'opt-in-status': Field('OptInStatus'),
    'region-name': Field('RegionName'),
    'state': Field('State'),
    'zone-id': Field('ZoneId'),
    'zone-name': Field('ZoneName'),
    'zone-type': Field('ZoneType'),
}


def describe_regions(service: Service, caller: Caller, arguments: Arguments) -> Result:
    regions = [
        {'RegionName': name, 'Endpoint': url, 'OptInStatus': _NO_OPT_IN}
        for name, url in caller.remote.public_urls('ec2').items()
    ]
    return {
        'Regions': _select(caller, arguments, regions, _REGION_FIELDS, 'RegionName')
    }


def describe_availability_zones(
    service: Service, caller: Caller, arguments: Arguments
) -> Result:
    available, unavailable = describe.zones(caller)
    zones: list[Item] = [
        {
            'ZoneName': name,
            'ZoneId': name,
            'ZoneType': 'availability-zone',
            'State': 'available' if name in available else 'unavailable',
            'OptInStatus': _NO_OPT_IN,
            'RegionName': caller.remote.region,
            'Messages': [],
        }
        for name in sorted(available + unavailable)
    ]
    selected = _select(caller, arguments, zones, _ZONE_FIELDS, 'ZoneName', 'ZoneId')
    return {'AvailabilityZones': selected}


def _select(
    caller: Caller,
    arguments: Arguments,
    items: list[Item],
    known_fields: Mapping[str, Field],
    *name_fields: str,
) -> list[Item]:
    passes = fields.predicate(caller, known_fields, given_filters(arguments))
    selected = list(filter(passes, items))
    for field in name_fields:
        if names := set(arguments.get(f'{field}s', [])):
            if unknown := names - {item[field] for item in items}:
                raise errors.InvalidInput(
                    f'Unknown {field} {errors.quoted(min(unknown))}'
                )
            selected = [item for item in selected if item[field] in names]
    return selected


# No region or zone needs opting in to, so the All* parameters have none to add.
DESCRIBE_REGIONS = Action(
    'DescribeRegions',
    describe_regions,
    [policy.READ],
    ['Filters', 'RegionNames', 'AllRegions'],
)
DESCRIBE_AVAILABILITY_ZONES = Action(
    'DescribeAvailabilityZones',
    describe_availability_zones,
    [policy.READ, nova_rules.LIST_ZONES],
    ['Filters', 'ZoneNames', 'ZoneIds', 'AllAvailabilityZones'],
)
