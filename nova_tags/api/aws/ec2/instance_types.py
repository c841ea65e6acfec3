"""DescribeInstanceTypes, of flavors."""

from collections.abc import Mapping
from typing import Any

from nova_tags import policy
from nova_tags.api.aws import faults
from nova_tags.api.aws.action import Action, Arguments, Result
from nova_tags.api.aws.ec2 import fields
from nova_tags.api.aws.ec2.arguments import FILTERS_AND_PAGES, given_filters, page_size
from nova_tags.api.aws.ec2.fields import Field, Item
from nova_tags.model import errors, paging
from nova_tags.providers.caller import Caller
from nova_tags.service import Service, describe

_FIELDS = {
    'burstable-performance-supported': Field('BurstablePerformanceSupported'),
    'free-tier-eligible': Field('FreeTierEligible'),
    'hibernation-supported': Field('HibernationSupported'),
    'instance-storage-info.total-size-in-gb': Field(
        'InstanceStorageInfo.TotalSizeInGB'
    ),
    'instance-storage-supported': Field('InstanceStorageSupported'),
    'instance-type': Field('InstanceType'),
    'memory-info.size-in-mib': Field('MemoryInfo.SizeInMiB'),
    'supported-usage-class': Field('SupportedUsageClasses'),
    'vcpu-info.default-vcpus': Field('VCpuInfo.DefaultVCpus'),
}


def describe_instance_types(
    service: Service, caller: Caller, arguments: Arguments
) -> Result:
    passes = fields.predicate(caller, _FIELDS, given_filters(arguments))
    flavors = {flavor['name']: flavor for flavor in describe.flavors(caller)}
    names = set(arguments.get('InstanceTypes') or flavors)
    if names - flavors.keys():
        # A server outlives its flavor, and tools ask after the type of each.
        running = describe.load_servers(caller, describe.server_uuids(caller))
        flavors = {server.flavor['name']: server.flavor for server in running} | flavors
    if unknown := names - flavors.keys():
        raise faults.Fault(
            'InvalidInstanceType',
            f'The instance type {errors.quoted(min(unknown))} does not exist',
        )
    token = arguments.get('NextToken')
    (after,) = paging.decode(token, 1) if token else ['']
    found = filter(
        passes, (_describe(flavors[name]) for name in sorted(names) if name > after)
    )
    size = page_size(arguments) or paging.MAX_PAGE_SIZE
    page, token = paging.take(found, size, lambda item: [item['InstanceType']])
    return {'InstanceTypes': page, 'NextToken': token}


def _describe(flavor: Mapping[str, Any]) -> Item:
    disk = flavor['root_gb'] + flavor['ephemeral_gb']
    return {
        'InstanceType': flavor['name'],
        'VCpuInfo': {'DefaultVCpus': flavor['vcpus']},
        'MemoryInfo': {'SizeInMiB': flavor['memory_mb']},
        'InstanceStorageSupported': disk > 0,
        'InstanceStorageInfo': {'TotalSizeInGB': disk} if disk else None,
        'SupportedUsageClasses': ['on-demand'],
        'BurstablePerformanceSupported': False,
        'FreeTierEligible': False,
        'HibernationSupported': False,
    }


DESCRIBE_INSTANCE_TYPES = Action(
    'DescribeInstanceTypes',
    describe_instance_types,
    [policy.READ],
    # Every flavor that is known is of this region.
    [*FILTERS_AND_PAGES, 'InstanceTypes', 'IncludeUnsupportedInRegion'],
)
