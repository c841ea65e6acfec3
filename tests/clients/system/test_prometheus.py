import contextlib
import re
import shutil
import subprocess

import requests
import yaml

from nova_tags.sandbox import layout
from tests.clients import support
from tests.support import cloud


def current_prometheus(shell):
    program = shutil.which('prometheus3')
    assert program, 'Prometheus is missing; .ci/install-programs installs it'
    found = re.search(r'version (\d+)\.(\d+)', shell.run(program, '--version').stdout)
    version = int(found[1]), int(found[2])
    assert version >= (2, 54), 'This one does not read IPv6 addresses'
    assert not (3, 7) <= version <= (3, 10), 'This one would call AWS, not the endpoint'
    return program


def write_config(shell, scrape_proxy):
    config = yaml.safe_load((support.RECIPES / 'prometheus.yml').read_text())
    (job,) = config['scrape_configs']
    (discovery,) = job['ec2_sd_configs']
    discovery['endpoint'] = shell.environment['AWS_ENDPOINT_URL']
    discovery['refresh_interval'] = '2s'
    # The servers' addresses are made up, and must never be dialled.
    job['proxy_url'] = scrape_proxy
    (shell.home / 'prometheus.yml').write_text(yaml.safe_dump(config))


@contextlib.contextmanager
def running_prometheus(shell):
    """Yield a function that returns the current targets, by instance."""
    log = shell.home / 'prometheus.log'
    with log.open('w') as output:
        process = subprocess.Popen(
            [
                current_prometheus(shell),
                '--config.file=prometheus.yml',
                '--storage.tsdb.path=data',
                f'--web.listen-address={layout.HOST}:0',
            ],
            cwd=shell.home,
            env=shell.environment,
            stdout=output,
            stderr=output,
        )

    def address_once_ready():
        text = log.read_text()
        assert process.poll() is None
        found = re.search(r'msg="Listening on" .*address=(\S+)', text)
        return found and 'Server is ready' in text and found[1]

    def targets():
        assert 'level=error' not in log.read_text().lower()
        answer = requests.get(f'http://{address}/api/v1/targets', timeout=30).json()
        return {t['labels']['instance']: t for t in answer['data']['activeTargets']}

    try:
        address = cloud.wait_for(address_once_ready)
        yield targets
    finally:
        process.kill()
        process.wait()
        print(log.read_text())


def test_targets_follow_the_tags(project, shell, fleet, refusing_proxy):
    support.Server.create(project, {'role': 'web'}, networked=False)
    write_config(shell, refusing_proxy)

    with running_prometheus(shell) as targets:
        found = cloud.wait_for(targets, timeout=60)
        assert {
            instance: (target['scrapeUrl'], target['labels']['env'])
            for instance, target in found.items()
        } == {
            server.id: (f'http://{server.address}:9100/metrics', server.tags['env'])
            for server in fleet.web
        }
        labels = found[fleet.prod_web.id]['discoveredLabels']
        zone = project.server(fleet.prod_web.uuid)['OS-EXT-AZ:availability_zone']
        assert labels['__meta_ec2_availability_zone_id'] == zone
        assert labels['__meta_ec2_instance_state'] == 'running'
        assert labels['__meta_ec2_owner_id'] == project.project_id
        subnet = cloud.ec2_id(project.cloud.subnet, 'subnet')
        assert labels['__meta_ec2_primary_subnet_id'] == subnet

        project.tags.update('instance', fleet.test_web.uuid, {'role': None})
        project.tags.update('instance', fleet.prod_db.uuid, {'role': 'web'})
        expected = {fleet.prod_web.id, fleet.prod_db.id}
        cloud.wait_for(lambda: set(targets()) == expected, timeout=60)


def test_dual_stack_server_is_a_target(project, shell, refusing_proxy):
    neutron = project.sdk.network
    network = neutron.create_network().id
    for version, cidr in (4, '10.1.0.0/24'), (6, 'fd00:1::/64'):
        neutron.create_subnet(network_id=network, cidr=cidr, ip_version=version)
    server = support.Server.create(
        project, {'role': 'web'}, networks=[{'uuid': network}]
    )
    (addresses,) = project.server(server.uuid)['addresses'].values()
    by_version = {each['version']: each['addr'] for each in addresses}
    write_config(shell, refusing_proxy)

    with running_prometheus(shell) as targets:
        target = cloud.wait_for(targets, timeout=60)[server.id]

    assert target['scrapeUrl'] == f'http://{by_version[4]}:9100/metrics'
    labels = target['discoveredLabels']
    assert labels['__meta_ec2_ipv6_addresses'] == f',{by_version[6]},'
