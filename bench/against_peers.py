"""The same calls to us, ec2-api and moto, and to us and stock Nova."""

import contextlib
import functools
import itertools
import math
import timeit
import types

import requests
import webob
from botocore import parsers

from bench import timing
from bench.fleet import tags_of
from nova_tags.api.aws.auth import signature
from nova_tags.api.aws.protocols import model
from nova_tags.api.native import middleware
from nova_tags.sandbox import clients
from nova_tags.service import throttle
from tests.support import peers, signing
from tests.support.cloud import aws_filters, aws_tags, ec2_id

SERVERS = 1000


class Endpoint:
    """An EC2 endpoint, and its ids for the fleet's servers."""

    def __init__(self, user, url, ids=()):
        self.user, self.url = user, url
        # moto knows only AWS's regions, and the others take any.
        self.ec2 = clients.ec2(url, user.keys, 'us-east-1', read_timeout=300)
        self.ids = list(ids)
        self._http = requests.Session()
        # ec2-api takes digits alone for a number, and fails.
        self._values = map('v{}'.format, itertools.count())

    def load_tags(self):
        for number, each in enumerate(self.ids):
            self.ec2.create_tags(Resources=[each], Tags=aws_tags(tags_of(number)))

    def signed(self, action, parameters=None):
        parameters = {**signing.DESCRIBE, 'Action': action, **(parameters or {})}
        return signing.sign(self.user, parameters=parameters, url=self.url).prepare()

    def send(self, request):
        response = self._http.send(request)
        response.raise_for_status()
        return response.content

    def raw(self, action):
        return self.send(self.signed(action))

    def write(self, servers, tags):
        """Give keys that the servers have values that they have not."""
        value = next(self._values)
        self.ec2.create_tags(
            Resources=self.ids[:servers],
            Tags=aws_tags({f'key{n}': value for n in range(tags)}),
        )

    def essence(self, answer):
        """Return an answer's tags by server number, whatever the ids."""
        if isinstance(answer, bytes):
            action = (
                'DescribeTags'
                if b'DescribeTagsResponse' in answer[:200]
                else 'DescribeInstances'
            )
            shape = model.load('ec2').operation_model(action).output_shape
            answer = parsers.create_parser('ec2').parse(
                {'body': answer, 'headers': {}, 'status_code': 200}, shape
            )
        number = {each: n for n, each in enumerate(self.ids)}
        found = [(tag['ResourceId'], tag) for tag in answer.get('Tags', [])] + [
            (instance['InstanceId'], tag)
            for reservation in answer.get('Reservations', [])
            for instance in reservation['Instances']
            for tag in instance['Tags']
        ]
        return sorted((number[each], tag['Key'], tag['Value']) for each, tag in found)


# Each with the number of tags in its answer, and how many times faster we aim to be.
READS = [
    (
        'DescribeInstances by tag, 10 found',
        100,
        170,
        lambda e: e.ec2.describe_instances(Filters=aws_filters({'tag:group': 'g7'})),
    ),
    ('DescribeInstances, all 1,000', 10_000, 10, lambda e: e.raw('DescribeInstances')),
    (
        'DescribeTags, one resource',
        10,
        15,
        lambda e: e.ec2.describe_tags(Filters=aws_filters({'resource-id': e.ids[7]})),
    ),
    (
        'DescribeTags, key and value',
        10,
        15,
        lambda e: e.ec2.describe_tags(
            Filters=aws_filters({'key': 'group', 'value': 'g7'})
        ),
    ),
    ('DescribeTags, all 10,000', 10_000, 5, lambda e: e.raw('DescribeTags')),
]
WRITES = [
    ('CreateTags, 100 instances, 5 tags', 8, lambda e: e.write(100, 5)),
    ('CreateTags, 1 instance, 1 tag', 1, lambda e: e.write(1, 1)),
]


def run(fleet, mariadb, directory):
    fleet.settle()
    user, cloud = fleet.user, fleet.cloud
    ours = Endpoint(user, cloud.sandbox.ec2_url, map(ec2_id, fleet.servers))
    with contextlib.ExitStack() as stack:
        url = mariadb.create_database()
        old = Endpoint(user, stack.enter_context(peers.ec2_api(cloud, url, directory)))
        old.raw('DescribeInstances')
        old.ids = list(map(peers.ec2_api_ids(url).get, fleet.servers))
        moto = Endpoint(user, stack.enter_context(peers.moto(directory)))
        made = moto.ec2.run_instances(
            ImageId='ami-12345678', MinCount=SERVERS, MaxCount=SERVERS
        )
        moto.ids = [each['InstanceId'] for each in made['Instances']]
        old.load_tags()
        moto.load_tags()
        results = _ec2({'ours': ours, 'ec2-api': old, 'moto': moto})
    (directory / 'performance.svg').write_text(_chart(results))
    _native(fleet, ours)


def _ec2(endpoints):
    def agreed(call):
        first, *others = (each.essence(call(each)) for each in endpoints.values())
        assert all(each == first for each in others), 'the answers differ'
        return len(first)

    for _, size, _, call in READS:
        assert agreed(call) == size
    results = {}
    timing.header(
        'Call', 'nova-tags', 'ec2-api', 'moto', 'Times faster than ec2-api', 'Target'
    )

    def report(name, target, call):
        times = results[name] = timing.measure(
            **{k: functools.partial(call, e) for k, e in endpoints.items()}
        )
        timing.row(
            name,
            *times.values(),
            timing.number(times['ec2-api'].median / times['ours'].median),
            target,
        )

    for name, _, target, call in READS:
        report(name, target, call)
    for _, _, call in WRITES:
        for each in endpoints.values():
            call(each)
    assert agreed(lambda each: each.raw('DescribeTags')) == 10 * SERVERS
    for name, target, call in WRITES:
        report(name, target, call)
    return results


def _native(fleet, ours):
    user, values = fleet.user, map(str, itertools.count())
    timing.header('Call', 'nova-tags', 'Beside', 'Its time', 'Ratio', 'Target')

    one_tag = {'ResourceId.1': ours.ids[0], 'Tag.1.Key': 'key0'}
    # Signed beforehand, as the one that Keystone checks is.
    writes = [
        ours.signed('CreateTags', {**one_tag, 'Tag.1.Value': next(values)})
        for _ in range(timing.MAX_ROUNDS + 1)
    ]
    signed = signing.sign(user).prepare()
    request = webob.Request.blank(
        signed.url, method='POST', headers=dict(signed.headers)
    )
    check = {'credentials': signature.read(request, signed.body.encode()).credentials}
    keystone = fleet.cloud.sandbox.url('keystone') + '/v3/ec2tokens'
    service = fleet.cloud.service.sdk.session
    timing.compare(
        'CreateTags, 1 instance, 1 tag, raw HTTP',
        lambda: ours.send(writes.pop()),
        "Keystone's signature check",
        lambda: service.post(keystone, json=check),
        1.6,
    )
    dry_run = ours.signed(
        'CreateTags', {**one_tag, 'Tag.1.Value': '', 'DryRun': 'true'}
    )

    def only_authorised():
        assert b'DryRunOperation' in http.send(dry_run).content

    http = requests.Session()
    timing.compare(
        'The same with `DryRun`, which uses no database',
        only_authorised,
        "Keystone's signature check",
        lambda: service.post(keystone, json=check),
        '',
    )

    (port,) = user.sdk.network.ports(device_id=fleet.real)
    neutron = fleet.cloud.sandbox.url('neutron') + '/v2.0'
    urls = [
        f'{neutron}/ports?id={port.id}&fields=security_groups',
        f'{neutron}/security-groups/{port.security_group_ids[0]}?fields=name',
        f'{neutron}/floatingips?port_id={port.id}&fields=floating_ip_address',
    ]

    def unavoidable():
        """Only Neutron knows a port's security groups, their names, and its address."""
        token = service.post(keystone, json=check).headers['X-Subject-Token']
        for url in urls:
            http.get(url, headers={'X-Auth-Token': token}).raise_for_status()

    name, _, _, by_tag = READS[0]
    timing.compare(
        name,
        lambda: by_tag(ours),
        "Keystone's check, then a port, its group and its address from Neutron",
        unavoidable,
        '',
    )

    for each in fleet.servers[70:80]:
        user.compute.put(
            f'/servers/{each}/tags/g7', microversion='2.26', raise_exc=True
        )

    def listed(query):
        return user.compute.get(f'/servers/detail?{query}', microversion='2.26').json()[
            'servers'
        ]

    assert listed('tag:group=g7') == listed('tags=g7') != []
    timing.compare(
        '`GET /servers/detail?tag:K=V`',
        lambda: listed('tag:group=g7'),
        "Nova's `?tags=`",
        lambda: listed('tags=g7'),
        1.1,
    )
    timing.compare(
        'Native write of one tag',
        lambda: user.tags.update('instance', fleet.real, {'key0': next(values)}),
        "Nova's metadata write",
        lambda: user.compute.post(
            f'/servers/{fleet.real}/metadata',
            json={'metadata': {'k': next(values)}},
            raise_exc=True,
        ),
        0.5,
    )

    # Too small to see over HTTP, so timed alone, on a request that it must parse.
    service = types.SimpleNamespace(throttle=throttle.Throttle(1, 1), periodic_tasks=[])
    passing = middleware.TagFilter(service, lambda environ, start_response: [])
    environ = webob.Request.blank('/servers/detail?status=ACTIVE&limit=10').environ
    overhead = min(timeit.repeat(lambda: passing(environ, None), number=1000, repeat=5))
    cheapest = timing.measure(
        it=lambda: user.compute.get(f'/flavors/{fleet.cloud.flavor}')
    )['it']
    timing.row(
        'Our filter, passing a request on',
        timing.number(overhead),
        '`GET /flavors/{id}`',
        cheapest,
        f'{overhead / cheapest.median:.4f}',
        0.01,
    )


def _chart(results):
    colours = {'ours': '#0072b2', 'ec2-api': '#d55e00', 'moto': '#999999'}
    parts = [
        '<rect width="100%" height="100%" fill="white"/>',
        '<text x="10" y="20">Median time in ms at 1,000 servers, on a log scale</text>',
    ]
    for line, (name, times) in enumerate(results.items()):
        top = 36 + 56 * line
        parts.append(f'<text x="10" y="{top + 27}">{name}</text>')
        for place, (who, each) in enumerate(times.items()):
            y, width = top + 15 * place, round(95 * math.log10(each.median))
            label = f'{timing.number(each.median)} {who.replace("ours", "nova-tags")}'
            parts.append(
                f'<rect x="250" y="{y}" width="{width}" height="13" '
                f'fill="{colours[who]}"/>'
            )
            parts.append(f'<text x="{255 + width}" y="{y + 11}">{label}</text>')
    size = f'width="780" height="{40 + 56 * len(results)}"'
    return '\n'.join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" '
            f'font-size="12">',
            *parts,
            '</svg>\n',
        ]
    )
