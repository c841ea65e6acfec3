"""A request costs the same number of statements and calls for 1 resource as for 100."""

import pytest

from nova_tags.sandbox import clients
from tests.support import clones, servers
from tests.support.cloud import aws_filters, aws_tags, ec2_id, unique


@pytest.fixture(scope='module')
def nova_url(sandbox, tmp_path_factory):
    with servers.own_nova(
        sandbox, 'counting_nova', tmp_path_factory.mktemp('nova')
    ) as url:
        yield url


def costs(user, nova_url, kind, resources):
    """Return the statements and outbound calls of each kind of request."""
    ec2, key = clients.ec2(f'{nova_url}/services/Cloud', user.keys), unique()
    ids, tagged = (
        [ec2_id(each, kind) for each in resources],
        aws_filters({'tag-key': key}),
    )
    listed = [{'type': kind, 'id': each} for each in resources]

    def native(method, path, **arguments):
        return user.compute.request(
            f'{nova_url}/v2.1{path}', method, raise_exc=True, **arguments
        ).headers

    def aws(call, **arguments):
        return call(**arguments)['ResponseMetadata']['HTTPHeaders']

    headers = {
        'CreateTags': aws(
            ec2.create_tags, Resources=ids, Tags=aws_tags({key: '1', 'b': key})
        ),
        'DescribeTags': aws(ec2.describe_tags, Filters=tagged),
        'DescribeInstances': aws(ec2.describe_instances, Filters=tagged),
        'POST': native(
            'POST', '/os-ec2-tags', json={'resources': listed, 'set': {key: '2'}}
        ),
        'GET': native('GET', f'/os-ec2-tags?key={key}'),
        'DeleteTags': aws(ec2.delete_tags, Resources=ids),
    }
    return {
        name: tuple(map(int, each['x-counts'].split()))
        for name, each in headers.items()
    }


def test_servers(sandbox, project, nova_url):
    made = clones.clone(sandbox, project.create_server(networked=True), 100)
    # The first round fills caches: tokens, cells and service discovery.
    _, one, hundred = (
        costs(project, nova_url, 'instance', made[:n]) for n in (1, 1, 100)
    )
    assert one == hundred
    calls = {name: outbound for name, (_, outbound) in one.items()}
    assert calls == {
        'CreateTags': 1,
        'DescribeTags': 1,
        'DescribeInstances': 2,
        'POST': 0,
        'GET': 0,
        'DeleteTags': 1,
    }
    assert all(0 < statements <= 12 for statements, _ in one.values()), one


def test_ports(project, nova_url):
    made = project.create_ports(100)
    _, one, hundred = (
        costs(project, nova_url, 'network-interface', made[:n]) for n in (1, 1, 100)
    )
    assert one == hundred
