"""The actions of EC2, the Tagging API and STS."""

import botocore

from bench.scale.case import PAGE, WHOLE, Case
from nova_tags.api.aws import apis
from nova_tags.model import paging
from tests.support.cloud import aws_filters, aws_tags, ec2_id, wait_for

_API_OF = {name: api.name for api in apis.APIS for name in api.actions}
ALL = set(_API_OF)


def _case(action, arguments=None, label='', prepare=lambda site: None, target=PAGE):
    """``arguments`` may be a function of the site and of what was prepared."""

    def run(site, prepared):
        given = arguments(site, prepared) if callable(arguments) else arguments or {}
        getattr(site.aws(_API_OF[action]), botocore.xform_name(action))(**given)

    return Case(action, f'{action} {label}'.strip(), target, run, prepare)


def _pages(action, type_name):
    def deep(site, _):
        return {'MaxResults': 5, 'NextToken': paging.encode([site.deep(type_name)])}

    return [
        _case(action, deep, 'a deep page'),
        _case(
            action,
            {'MaxResults': 5, 'Filters': aws_filters({'tag:env': 'test'})},
            'a page by a common tag',
        ),
    ]


def _attribute(noun, type_name, attribute):
    return _case(
        f'Describe{noun}Attribute',
        lambda site, _: {f'{noun}Id': site.ec2_id(type_name), 'Attribute': attribute},
    )


def _of_server(site, _):
    return {'InstanceIds': [site.ec2_id('instance')]}


def _server_in(status):
    def prepare(site):
        server = site.real['instance']
        wait_for(lambda: not site.user.server(server)['OS-EXT-STS:task_state'])
        if site.user.server(server)['status'] != status:
            action = 'os-start' if status == 'ACTIVE' else 'os-stop'
            site.user.compute.post(f'/servers/{server}/action', json={action: None})
            site.user.wait_for_server(server, status)

    return prepare


def _new_server(site):
    return site.user.create_server(ec2_tags={'team': 'a'})


def _new_snapshot(site):
    cinder = site.user.sdk.block_storage
    made = cinder.create_snapshot(volume_id=site.real['volume'], metadata={'team': 'a'})
    wait_for(lambda: cinder.get_snapshot(made.id).status == 'available')
    return made.id


def _arn(site):
    server = site.ec2_id('instance')
    return f'arn:aws:ec2:RegionOne:{site.user.project_id}:instance/{server}'


def _by_group(site, _):
    return {'Filters': aws_filters({'tag:group': site.values['group']})}


def _tag(site):
    site.user.tags.update('instance', site.real['instance'], {'k': site.new_value()})


_SNAPSHOT_TAGS = [{'ResourceType': 'snapshot', 'Tags': aws_tags({'team': 'a'})}]

CASES = [
    _case('GetCallerIdentity'),
    _case('DescribeRegions'),
    _case('DescribeAvailabilityZones'),
    _case('DescribeInstanceTypes'),
    _case(
        'CreateTags',
        lambda site, _: {
            'Resources': [site.ec2_id('instance')],
            'Tags': aws_tags({'k': site.new_value()}),
        },
    ),
    _case(
        'DeleteTags',
        lambda site, _: {
            'Resources': [site.ec2_id('instance')],
            'Tags': [{'Key': 'k'}],
        },
        prepare=_tag,
    ),
    _case(
        'TagResources',
        lambda site, _: {
            'ResourceARNList': [_arn(site)],
            'Tags': {'k': site.new_value()},
        },
    ),
    _case(
        'UntagResources',
        lambda site, _: {'ResourceARNList': [_arn(site)], 'TagKeys': ['k']},
        prepare=_tag,
    ),
    _case(
        'DescribeTags',
        lambda site, _: {'MaxResults': 100, 'NextToken': site.values['deep_tag']},
        'a deep page',
    ),
    _case('DescribeTags', label='unpaged', target=WHOLE),
    _case(
        'GetResources',
        lambda site, _: {
            'PaginationToken': site.values['deep_instance'],
            'ResourcesPerPage': 50,
        },
        'a deep page',
    ),
    _case('GetTagKeys', target=WHOLE),
    _case('GetTagValues', {'Key': 'Name'}, 'a page'),
    _case('DescribeInstances', _by_group, 'by a tag that ten have'),
    *_pages('DescribeInstances', 'instance'),
    _case(
        'DescribeInstances',
        {'MaxResults': 5, 'Filters': aws_filters({'key-name': 'unused'})},
        'a page that no instance matches',
    ),
    _case('DescribeInstances', label='unpaged', target=WHOLE),
    _case('DescribeInstanceStatus', {'MaxResults': 100}, 'a page'),
    *_pages('DescribeVolumes', 'volume'),
    *_pages('DescribeSnapshots', 'snapshot'),
    *_pages('DescribeImages', 'image'),
    *_pages('DescribeNetworkInterfaces', 'network-interface'),
    *_pages('DescribeVpcs', 'vpc'),
    *_pages('DescribeSubnets', 'subnet'),
    *_pages('DescribeSecurityGroups', 'security-group'),
    *_pages('DescribeRouteTables', 'route-table'),
    _case('DescribeAddresses', target=WHOLE),
    _attribute('Image', 'image', 'description'),
    _attribute('Instance', 'instance', 'disableApiTermination'),
    _attribute('NetworkInterface', 'network-interface', 'description'),
    _attribute('Snapshot', 'snapshot', 'productCodes'),
    _attribute('Volume', 'volume', 'productCodes'),
    _attribute('Vpc', 'vpc', 'enableDnsSupport'),
    _case(
        'ModifyInstanceMetadataOptions',
        lambda site, _: {
            'InstanceId': site.ec2_id('instance'),
            'InstanceMetadataTags': 'enabled',
        },
    ),
    _case('StopInstances', _of_server, prepare=_server_in('ACTIVE')),
    _case('StartInstances', _of_server, prepare=_server_in('SHUTOFF')),
    _case('RebootInstances', _of_server, prepare=_server_in('ACTIVE')),
    _case(
        'TerminateInstances',
        lambda site, server: {'InstanceIds': [ec2_id(server)]},
        prepare=_new_server,
    ),
    _case(
        'CreateSnapshot',
        lambda site, _: {
            'VolumeId': site.ec2_id('volume'),
            'TagSpecifications': _SNAPSHOT_TAGS,
        },
    ),
    _case(
        'CreateSnapshots',
        lambda site, _: {
            'InstanceSpecification': {'InstanceId': ec2_id(site.server_on_volume)},
            'TagSpecifications': _SNAPSHOT_TAGS,
        },
    ),
    _case(
        'DeleteSnapshot',
        lambda site, made: {'SnapshotId': ec2_id(made, 'snapshot')},
        prepare=_new_snapshot,
    ),
]
