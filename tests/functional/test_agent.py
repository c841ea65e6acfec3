"""The real agent, and tags that are set with OpenStack's own clients."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import clones
from tests.support.cloud import unique, wait_for

# Its jobs change every project's tags, so no other test may run meanwhile.
pytestmark = pytest.mark.disruptive


def found_by(user, value):
    return sorted(tag.resource_type for tag in user.tags.list(key='team', value=value))


def test_the_openstack_command_and_the_sdk_set_tags_on_every_resource(cloud):
    by_command, by_sdk = cloud.new_member(), cloud.new_member()
    everything = ['elastic-ip', 'image', 'instance', 'volume', 'vpc']

    def openstack(line):
        return by_command.openstack(*line.split()).stdout.strip()

    place = f'--image {cloud.image} --flavor {cloud.flavor} --network {cloud.network}'
    openstack(f'server create {place} --tag team=blue --wait web')
    openstack('volume create --size 1 --property tag:team=blue data')
    openstack('network create --tag team=blue net')
    address = openstack('floating ip create --tag team=blue public -f value -c id')
    image = by_command.create_image(tags=['team=blue'])

    sdk = by_sdk.sdk
    server = sdk.compute.create_server(
        name='web',
        image_id=cloud.image,
        flavor_id=cloud.flavor,
        networks='none',
        tags=['team=blue'],
    )
    volume = by_sdk.create_volume(metadata={'tag:team': 'blue'})
    in_neutron = [
        sdk.network.create_network(),
        sdk.network.create_ip(floating_network_id=cloud.public),
    ]
    for each in in_neutron:
        sdk.network.set_tags(each, ['team=blue'])
    own_image = by_sdk.create_image(tags=['team=blue'])
    by_sdk.wait_for_server(server.id)
    assert (
        found_by(by_command, 'blue')
        == found_by(by_sdk, 'blue')
        == ['instance', 'volume']
    )
    cloud.run_jobs('adopt')
    assert found_by(by_command, 'blue') == found_by(by_sdk, 'blue') == everything

    openstack('server set --tag team=red web')
    openstack('volume set --property tag:team=red data')
    openstack('network set --tag team=red net')
    openstack(f'floating ip set --no-tag --tag team=red {address}')
    openstack(f'image set --tag team=red {image}')
    server.set_tags(sdk.compute, ['team=red'])
    sdk.block_storage.set_volume_metadata(volume, **{'tag:team': 'red'})
    for each in in_neutron:
        sdk.network.set_tags(each, ['team=red'])
    sdk.image.add_tag(own_image, 'team=red')
    cloud.run_jobs('adopt')
    assert found_by(by_command, 'red') == found_by(by_sdk, 'red') == everything
    assert (
        len(json.loads(openstack('ec2 tag list --key team --value red -f json'))) == 5
    )


def test_the_daemon_adopts_an_old_server_and_its_state_is_shown(
    sandbox, cloud, project, tmp_path
):
    key = unique()
    server = project.create_server(metadata={key: 'ann', 'other': 'x'})
    with clones.nova_database(sandbox, 'main') as database:
        database.execute('INSERT INTO tags VALUES (?, ?)', [server, 'team=blue'])
    settings = tmp_path / 'agent.conf'
    settings.write_text(
        f'[ec2_tags]\njob_intervals = adopt:1\nadopt_metadata_keys = {key}\n'
    )
    command = [Path(sys.executable).with_name('nova-tags-agent'), 'adopt']
    command += ['--config-file', sandbox.config_file('nova'), '--config-file', settings]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as agent:
        try:
            wait_for(
                lambda: (
                    project.tags.get('instance', server) == {key: 'ann', 'team': 'blue'}
                )
            )
            project.sdk.compute.set_server_metadata(server, **{key: 'bob'})
            wait_for(lambda: project.tags.get('instance', server)[key] == 'bob')
        finally:
            agent.send_signal(signal.SIGTERM)
    assert agent.returncode == 0

    def state():
        metrics = cloud.admin.compute.get(
            sandbox.url('nova') + '/metrics/ec2-tags'
        ).text
        is_overdue = 'ec2_tags_job_overdue{name="adopt"} 1.0' in metrics
        check = ['--config-file', sandbox.config_file('nova'), 'upgrade', 'check']
        return is_overdue, cloud.admin.run(
            'nova-tags-status', *check, status=int(is_overdue)
        ).stdout

    with clones.nova_database(sandbox, 'api') as database:
        database.execute(
            "UPDATE ec2_tags_jobs SET succeeded_at = 1 WHERE name = 'adopt'"
        )
    is_overdue, report = state()
    assert is_overdue and 'The job adopt last succeeded: 1970' in report
    cloud.run_jobs('adopt')
    assert not state()[0]
