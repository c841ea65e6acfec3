"""From 10,000 tags to 1,000,000."""

import contextlib
import itertools
import random
import threading
import uuid
from concurrent import futures

from bench import timing
from bench.against_peers import Endpoint
from nova_tags.model import paging
from nova_tags.sandbox import cloud as sandbox_cloud
from nova_tags.sandbox import processes
from tests.support.cloud import aws_filters, aws_tags, ec2_id

SERVERS = 10_000
# Uses no tags, so it shows how much the machine's own speed has drifted.
CONTROL = 'Control: `GET /flavors/ID`'


def small_calls(fleet, ec2):
    user, server, values = fleet.user, fleet.servers[7], map(str, itertools.count())
    by_group = aws_filters({'tag:group': 'g7'})
    return {
        'DescribeInstances by tag, 10 found': lambda: ec2.describe_instances(
            Filters=by_group
        ),
        'The same, and by a tag that all have': lambda: ec2.describe_instances(
            Filters=aws_filters({'tag:env': 'prod'}) + by_group
        ),
        'DescribeTags, one resource': lambda: ec2.describe_tags(
            Filters=aws_filters({'resource-id': ec2_id(server)})
        ),
        'DescribeTags, key and value': lambda: ec2.describe_tags(Filters=by_group),
        'DescribeTags, a page of 10': lambda: ec2.describe_tags(MaxResults=10),
        'DescribeInstances, a page of 10': lambda: ec2.describe_instances(
            MaxResults=10
        ),
        'The same, by a tag that all have': lambda: ec2.describe_instances(
            MaxResults=10, Filters=aws_filters({'tag:env': 'prod'})
        ),
        'CreateTags, 1 instance, 1 tag': lambda: ec2.create_tags(
            Resources=[ec2_id(server)], Tags=aws_tags({'key0': next(values)})
        ),
        '`GET /servers?tag:K=V`, 10 found': lambda: user.compute.get(
            '/servers?tag:group=g7', raise_exc=True
        ),
        '`GET /os-ec2-tags/instance/ID`': lambda: user.tags.get('instance', server),
    }


def run(fleet):
    calls = small_calls(fleet, fleet.user.ec2)

    flavor = f'/flavors/{fleet.cloud.flavor}'
    calls[CONTROL] = lambda: fleet.user.compute.get(flavor)

    def measured():
        fleet.settle()
        return timing.measure(seconds=2, **calls)

    before = measured()
    fleet.grow_to(SERVERS)
    for _ in range(90):
        fleet.add_neighbour(uuid.uuid4().hex, 1000)
    after = measured()
    timing.header(
        'Call',
        '10,000 tags',
        '1,000,000 tags',
        'Ratio (target 1.5)',
        "To the control's",
    )
    ratios = {name: after[name].median / before[name].median for name in calls}
    for name, ratio in ratios.items():
        relative = ratio / ratios[CONTROL]
        timing.row(name, before[name], after[name], f'{ratio:.2f}', f'{relative:.2f}')

    _late_pages(fleet)
    _paging_while_others_write(fleet)
    _memory(fleet)


def _late_pages(fleet):
    user, late = fleet.user, sorted(fleet.servers)[-200]
    tag_token = paging.encode([user.project_id, 'instance', late, ''])
    timing.header('A page of 100', 'First', 'Near the end')
    for name, call, token in [
        ('DescribeTags', user.ec2.describe_tags, tag_token),
        ('DescribeInstances', user.ec2.describe_instances, paging.encode([late])),
    ]:
        times = timing.measure(
            first=lambda call=call: call(MaxResults=100),
            late=lambda call=call, token=token: call(MaxResults=100, NextToken=token),
            seconds=1.5,
        )
        timing.row(name, *times.values())


@contextlib.contextmanager
def _in_background(step, pause):
    finished = threading.Event()

    def repeat():
        while not finished.wait(pause):
            step()

    with futures.ThreadPoolExecutor() as pool:
        job = pool.submit(repeat)
        try:
            yield
        finally:
            finished.set()
        job.result()


def _paging_while_others_write(fleet):
    user, expected = fleet.user, sorted(fleet.servers)

    def write():
        changed = [('instance', each) for each in random.sample(expected, 20)]
        user.tags.change(changed, {'key1': str(random.random())})

    with _in_background(write, 0.1):
        pages = user.ec2.get_paginator('describe_instances').paginate(
            Filters=aws_filters({'tag:env': 'prod'}),
            PaginationConfig={'PageSize': 1000},
        )
        assert sorted(pages.search('Reservations[].Instances[].InstanceId')) == list(
            map(ec2_id, expected)
        )
        assert [tag.resource_id for tag in user.tags.list(key='env')] == expected
        found, links = [], [{'href': '/servers?tag:env=prod'}]
        while links:
            page = user.compute.get(links[0]['href']).json()
            found += [each['id'] for each in page['servers']]
            links = page.get('servers_links')
        assert sorted(found) == expected
    print(
        f'\nPaging through {len(found):,} servers while others write: each came once, '
        f'on both APIs.'
    )


def _memory(fleet):
    sandbox = fleet.cloud.sandbox
    sandbox_cloud.restart(sandbox, ['nova'], str)
    nova = processes.find(sandbox, 'nova')
    fleet.user.ec2.describe_tags(MaxResults=5)
    sizes = [nova.memory_info().rss]
    with _in_background(lambda: sizes.append(nova.memory_info().rss), 0.005):
        rows = (
            Endpoint(fleet.user, sandbox.ec2_url).raw('DescribeTags').count(b'<item>')
        )
    print(
        f'An unpaged DescribeTags of {rows:,} rows added '
        f'{(max(sizes) - sizes[0]) / 1e6:.0f} MB (target 100).'
    )
