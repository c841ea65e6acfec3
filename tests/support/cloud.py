"""Users and resources in the sandbox."""

import functools
import io
import os
import pathlib
import subprocess
import sys
import tempfile
import time
import uuid

import botocore.exceptions
import pytest
from keystoneauth1 import adapter, service_token

from nova_tags import client
from nova_tags.sandbox import clients, layout, seed

PREFIXES = {
    'instance': 'i',
    'volume': 'vol',
    'snapshot': 'snap',
    'backup': 'bak',
    'image': 'ami',
    'vpc': 'vpc',
    'subnet': 'subnet',
    'security-group': 'sg',
    'network-interface': 'eni',
    'route-table': 'rtb',
    'elastic-ip': 'eipalloc',
}


def unique(stem='t'):
    return f'{stem}{uuid.uuid4().hex[:10]}'


def ec2_id(resource_uuid, resource_type='instance'):
    return f'{PREFIXES[resource_type]}-{resource_uuid.replace("-", "")[:17]}'


def wait_for(probe, timeout=90):
    started = time.monotonic()
    while not (result := probe()):
        waited = time.monotonic() - started
        assert waited < timeout, 'timed out'
        # Asking takes the processor from the work that is waited for.
        time.sleep(min(0.15 + waited / 4, 1.5))
    return result


def ec2_error(call, **arguments):
    """Return the status, code and message of a boto3 call that must fail."""
    with pytest.raises(botocore.exceptions.ClientError) as caught:
        call(**arguments)
    response = caught.value.response
    status = response['ResponseMetadata']['HTTPStatusCode']
    return status, response['Error']['Code'], response['Error']['Message']


def aws_tags(tags):
    return [{'Key': key, 'Value': value} for key, value in tags.items()]


def aws_filters(filters):
    pairs = filters.items() if isinstance(filters, dict) else filters
    return [
        {'Name': name, 'Values': [values] if isinstance(values, str) else values}
        for name, values in pairs
    ]


class Cloud:
    def __init__(self, sandbox):
        self.sandbox = sandbox
        self.admin = User(self, clients.connect(sandbox, 'admin'))
        self.service = User(self, clients.connect(sandbox, 'service'))
        sdk = self.admin.sdk
        self.image = sdk.image.find_image(seed.IMAGE).id
        self.flavor = sdk.compute.find_flavor('m1.small').id
        network = next(sdk.network.networks(name=seed.NETWORK, is_shared=True))
        self.network, self.subnet = network.id, network.subnet_ids[0]
        self.public = next(sdk.network.networks(name=seed.EXTERNAL_NETWORK)).id
        self._roles = {role.name: role.id for role in sdk.identity.roles()}

    def manage(self, *arguments, settings='', status=0):
        """Run nova-tags-manage, with settings over nova.conf; return its output."""
        with tempfile.NamedTemporaryFile('w') as more:
            pathlib.Path(more.name).write_text(settings)
            files = [
                f'--config-file={each}'
                for each in (self.sandbox.config_file('nova'), more.name)
            ]
            result = self.admin.run(
                'nova-tags-manage', *files, *arguments, status=status
            )
        assert 'Traceback' not in result.stderr
        return result.stdout

    def run_jobs(self, *names, status=0):
        """Run the agent once, and return what it says."""
        arguments = ['run-jobs', self.sandbox.root, *names]
        return self.admin.run('nova-tags-sandbox', *arguments, status=status).stdout

    def new_member(self):
        project = self.admin.sdk.identity.create_project(
            name=unique(), domain_id='default'
        )
        return self.new_user(project, 'member')

    def new_user(self, project, role):
        keystone = self.admin.sdk.identity
        user = keystone.create_user(
            name=unique(), password=layout.PASSWORD, domain_id='default'
        )
        keystone.assign_project_role_to_user(project, user, self._roles[role])
        login = {'username': user.name, 'project_name': project.name}
        return User(self, clients.connect(self.sandbox, 'demo', **login))


class User:
    def __init__(self, cloud, sdk):
        self.cloud = cloud
        self.sdk = sdk
        self.project_id = sdk.current_project_id
        self.compute = adapter.Adapter(
            sdk.session, service_type='compute', raise_exc=False
        )
        self.tags = client.Client(self.compute)

    def colleague(self, role):
        """Return a new user of the same project."""
        project = self.cloud.admin.sdk.identity.get_project(self.project_id)
        return self.cloud.new_user(project, role)

    def with_service_token(self, service=None):
        service_auth = (service or self.cloud.service).sdk.session.auth
        auth = service_token.ServiceTokenAuthWrapper(
            self.sdk.session.auth, service_auth
        )
        return client.Client(adapter.Adapter(self.sdk.session, 'compute', auth=auth))

    @functools.cached_property
    def keys(self):
        # Keystone lets no reader make keys, so the admin makes everyone's.
        return clients.create_ec2_keys(self.sdk, self.cloud.admin.sdk)

    @functools.cached_property
    def ec2(self):
        return clients.ec2(self.cloud.sandbox.ec2_url, self.keys)

    def aws(self, service):
        return clients.aws(service, self.cloud.sandbox.ec2_url, self.keys)

    @functools.cached_property
    def heat(self):
        return clients.heat(self.sdk)

    @property
    def environment(self):
        """Variables that point OpenStack's and AWS's tools at the sandbox."""
        login = self.sdk.config.config['auth']
        return {
            **{f'OS_{name.upper()}': value for name, value in login.items()},
            'OS_REGION_NAME': layout.REGION,
            'AWS_ACCESS_KEY_ID': self.keys['access'],
            'AWS_SECRET_ACCESS_KEY': self.keys['secret'],
            'AWS_DEFAULT_REGION': layout.REGION,
            'AWS_ENDPOINT_URL': self.cloud.sandbox.ec2_url,
            'AWS_EC2_METADATA_DISABLED': 'true',
            'no_proxy': layout.HOST,
        }

    def run(self, program, *arguments, status=0):
        """Run one of this environment's commands as the user."""
        result = subprocess.run(
            [pathlib.Path(sys.executable).with_name(program), *arguments],
            env={
                **self.environment,
                'HOME': str(self.cloud.sandbox.root),
                'PYTHONPATH': os.environ.get('PYTHONPATH', ''),
            },
            capture_output=True,
            text=True,
        )
        assert result.returncode == status, result.stdout + result.stderr[-2000:]
        return result

    openstack = functools.partialmethod(run, 'openstack')

    def post_server(self, **fields):
        server = {
            'name': unique(),
            'imageRef': self.cloud.image,
            'flavorRef': self.cloud.flavor,
            'networks': 'none',
            **fields,
        }
        return self.compute.post(
            '/servers', json={'server': server}, microversion='2.67'
        )

    def create_server(self, tags=None, networked=False, wait=True, **fields):
        if networked:
            fields['networks'] = [{'uuid': self.cloud.network}]
        response = self.post_server(**fields)
        assert response.status_code == 202, response.text
        server = response.json()['server']['id']
        if tags:
            self.tags.update('instance', server, tags)
        if wait:
            self.wait_for_server(server)
        return server

    def create_server_on(self, volume, **fields):
        self.sdk.block_storage.set_volume_bootable_status(volume, True)
        root = {
            'boot_index': 0,
            'uuid': volume,
            'source_type': 'volume',
            'destination_type': 'volume',
        }
        return self.create_server(imageRef='', block_device_mapping_v2=[root], **fields)

    def server_actions(self, server):
        """Return what Nova's log has after the server's creation, the oldest first."""
        logged = self.sdk.compute.server_actions(server)
        return [each.action for each in logged][-2::-1]

    def server(self, server):
        return self.compute.get(f'/servers/{server}').json().get('server')

    def wait_for_server(self, server, status='ACTIVE'):
        wait_for(lambda: self.server(server)['status'] == status)

    def delete_server(self, server):
        self.sdk.compute.delete_server(server)
        wait_for(lambda: not self.server(server))

    def create_volume(self, **fields):
        cinder = self.sdk.block_storage
        volume = cinder.create_volume(size=1, **fields).id
        wait_for(lambda: cinder.get_volume(volume).status == 'available')
        return volume

    def create_snapshot(self, volume):
        cinder = self.sdk.block_storage
        snapshot = cinder.create_snapshot(volume_id=volume).id
        wait_for(lambda: cinder.get_snapshot(snapshot).status == 'available')
        return snapshot

    def create_backup(self, volume, **fields):
        cinder = self.sdk.block_storage
        backup = cinder.create_backup(volume_id=volume, **fields).id
        wait_for(lambda: cinder.get_backup(backup).status == 'available')
        return backup

    def backed_up_volumes(self):
        return [backup.volume_id for backup in self.sdk.block_storage.backups()]

    def create_image(self, **fields):
        fields = {
            'name': unique(),
            'disk_format': 'raw',
            'container_format': 'bare',
            **fields,
        }
        image = self.sdk.image.post('/images', json=fields, raise_exc=True).json()['id']
        self.sdk.image.put(
            f'/images/{image}/file',
            data=io.BytesIO(bytes(512)),
            headers={'Content-Type': 'application/octet-stream'},
            raise_exc=True,
        )
        return image

    def create_ports(self, count):
        """Make many taggable resources quickly."""
        network = self.sdk.network.create_network(is_port_security_enabled=False)
        ports = self.sdk.network.create_ports([{'network_id': network.id}] * count)
        return [port.id for port in ports]

    def create_one_of_each(self):
        neutron = self.sdk.network
        volume = self.create_volume()
        network = neutron.create_network().id
        subnet = neutron.create_subnet(
            network_id=network, cidr='10.1.0.0/24', ip_version=4
        )
        return {
            'instance': self.create_server(),
            'volume': volume,
            'snapshot': self.create_snapshot(volume),
            'image': self.create_image(),
            'vpc': network,
            'subnet': subnet.id,
            'security-group': neutron.create_security_group(name=unique()).id,
            'network-interface': neutron.create_port(network_id=network).id,
            'route-table': neutron.create_router().id,
            'elastic-ip': neutron.create_ip(floating_network_id=self.cloud.public).id,
        }
