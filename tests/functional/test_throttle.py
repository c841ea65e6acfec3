"""Limits on one project's load, and the metrics that show them."""

import threading
from concurrent import futures
from xml.etree import ElementTree

import pytest
import requests
from prometheus_client import parser

from tests.support import clones, faults, signing
from tests.support.cloud import aws_filters, ec2_error, ec2_id, wait_for

SERVERS = 1200


@pytest.fixture(scope='module')
def fleet(sandbox, module_project):
    original = module_project.create_server(networked=True)
    return [original, *clones.clone(sandbox, original, SERVERS - 1)]


def counts(sandbox, name, **labels):
    answer = requests.get(f'{sandbox.url("nova")}/metrics/ec2-tags')
    return sum(
        sample.value
        for family in parser.text_string_to_metric_families(answer.text)
        for sample in family.samples
        if sample.name == f'ec2_tags_{name}_seconds_count'
        and sample.labels.items() >= labels.items()
    )


@pytest.fixture
def two_costly_calls(sandbox):
    """So few that the flood stays below the limit on calls that wait for Keystone."""
    with faults.reconfigured(
        sandbox, 'nova', settings='costly_calls_per_project = 2\n'
    ):
        yield


@pytest.mark.disruptive
@pytest.mark.usefixtures('two_costly_calls')
def test_a_flood_of_long_reads_is_throttled_and_the_rest_goes_on(
    sandbox, module_project, fleet, project
):
    # Writing all of this answer is costly several times over, on a fast machine too.
    everything = signing.sign(
        module_project, parameters={**signing.DESCRIBE, 'Action': 'DescribeInstances'}
    )
    served, refused = (200, SERVERS), (503, 'RequestLimitExceeded')
    outcomes, enough = [], threading.Event()

    def outcome():
        response = signing.send(everything)
        answer = ElementTree.fromstring(response.content)
        found = answer.findall('.//{*}instancesSet/{*}item')
        return response.status_code, answer.findtext('Errors/Error/Code') or len(found)

    def flood():
        # One burst might never have three costly reads at the same moment.
        while not enough.is_set():
            outcomes.append(outcome())

    throttled = {'action': 'DescribeInstances', 'outcome': 'RequestLimitExceeded'}
    before = counts(sandbox, 'request', **throttled)
    assert outcome() == served
    with futures.ThreadPoolExecutor(6) as pool:
        clients = [pool.submit(flood) for _ in range(6)]
        try:
            wait_for(lambda: refused in outcomes)
            assert project.ec2.describe_instances()['Reservations'] == []
            small = module_project.ec2.describe_instances(MaxResults=5)
            assert len(small['Reservations']) == 5
            wait_for(lambda: served in outcomes)
        finally:
            enough.set()
    for each in clients:
        each.result()
    assert set(outcomes) == {served, refused}
    assert counts(sandbox, 'request', **throttled) - before == outcomes.count(refused)
    assert outcome() == served


def test_an_unpaged_answer_too_large_for_memory_is_whole(module_project, fleet):
    answer = module_project.ec2.describe_instances()
    assert int(answer['ResponseMetadata']['HTTPHeaders']['content-length']) > 2 * 2**20
    found = [i['InstanceId'] for r in answer['Reservations'] for i in r['Instances']]
    assert sorted(found) == sorted(map(ec2_id, fleet))


def test_too_much_matching_is_refused(module_project, fleet):
    tags = {f'k{number}': f'{number:a>256}' for number in range(5)}
    module_project.tags.change([('instance', each) for each in fleet[:100]], tags)
    hard = ['*' + 'a?' * length + 'b*' for length in range(1, 121)]
    status, code, message = ec2_error(
        module_project.ec2.describe_tags, Filters=aws_filters({'value': hard})
    )
    assert (status, code) == (400, 'FilterLimitExceeded')
    assert 'more work' in message
    easy = aws_filters({'value': ['?' * length for length in range(55, 255)]})
    assert module_project.ec2.describe_tags(Filters=easy)['Tags'] == []


def test_metrics_name_actions_and_backends_but_no_project(sandbox, project):
    wanted = [
        ('request', {'api': 'native', 'action': 'tags.show', 'outcome': 'OK'}),
        ('request', {'api': 'ec2', 'action': '-', 'outcome': 'InvalidAction'}),
        ('backend_call', {'backend': 'neutron', 'outcome': 'OK'}),
        ('backend_call', {'backend': 'tag-database', 'outcome': 'OK'}),
    ]
    before = [counts(sandbox, name, **labels) for name, labels in wanted]
    project.tags.get('network-interface', *project.create_ports(1))
    ec2_error(project.ec2.describe_hosts)
    for earlier, (name, labels) in zip(before, wanted, strict=True):
        assert counts(sandbox, name, **labels) > earlier
    text = requests.get(f'{sandbox.url("nova")}/metrics/ec2-tags').text
    assert project.project_id not in text
    assert 'DescribeHosts' not in text
