"""Installing, checking, importing and purging, as docs/ describes them."""

import datetime
import json
import re
import textwrap
import types

import pytest
import requests

from heat_plugins import plugin
from nova_tags import client
from nova_tags.model import times
from nova_tags.sandbox import clients, config
from nova_tags.sandbox import cloud as sandbox_cloud
from tests.support import REPOSITORY, clones, faults, stacks
from tests.support.cloud import aws_filters, ec2_error, ec2_id, unique
from tests.support.servers import own_nova

GUIDE = (REPOSITORY / 'docs' / 'install.md').read_text()
disruptive = pytest.mark.disruptive


def failed_checks(cloud, *arguments, status=2):
    nova_conf = cloud.sandbox.config_file('nova')
    command = [
        'nova-tags-status',
        '--config-file',
        nova_conf,
        *arguments,
        'upgrade',
        'check',
        '--json',
    ]
    checks = json.loads(cloud.admin.run(*command, status=status).stdout)['checks']
    return {each['check']: each['details'] for each in checks if each['result']}


def block(containing):
    blocks = re.findall(r'```\w+\n(.*?) *```', GUIDE, re.S)
    (found,) = (each for each in blocks if containing in each)
    return textwrap.dedent(found)


@disruptive
def test_the_install_guide_leads_from_stock_to_working_and_back(
    sandbox, cloud, project, tmp_path
):
    keystone, paste = cloud.admin.sdk.identity, sandbox.etc / 'api-paste.ini'

    def make_stock():
        config.write_stock(sandbox)
        with sandbox.config_file('nova').open('a') as file:
            file.write(
                f'[ec2_tags_database]\nconnection = sqlite:///{tmp_path}/tags.db\n'
            )
        sandbox_cloud.restart(sandbox, ['nova', 'heat'], print)

    keystone.delete_service(next(keystone.services(type='ec2')))
    with faults.files_restored(sandbox, ['nova', 'heat']):
        make_stock()
        assert set(failed_checks(cloud)) == {
            'Native API filter',
            'EC2 endpoint',
            'Database schema',
            'Catalog entry',
            'Heat plugin',
            'Spool directory',
            'Cinder filter',
            'Agent',
        }

        header, mapping, sections = block('[filter:ec2_tags]').split('\n', 2)
        text = paste.read_text().replace(header, f'{header}\n{mapping}') + sections
        for line in block('keystone = ...').splitlines():
            ending = line.partition('... ')[2]
            text = text.replace(ending.replace('ec2_tags ', ''), ending)
        text = text.replace(' metaapp', ' ec2_tags_metadata metaapp')
        paste.write_text(text)
        command = block('manage install').replace('/etc/nova', str(sandbox.etc))
        assert 'needs no change' in cloud.admin.run(*command.split()).stdout
        with sandbox.config_file('heat').open('a') as file:
            file.write(
                block('plugin_dirs').replace(
                    '/path/to/site-packages/heat_plugins/plugin', *plugin.__path__
                )
            )
        for line in (block('db sync') + block('service create')).splitlines():
            line = line.replace('/etc/nova', str(sandbox.etc))
            cloud.admin.run(
                *line.replace(
                    'https://compute.example.com', sandbox.url('nova')
                ).split()
            )
        not_restarted = failed_checks(cloud)
        assert 'Restart every nova-api' in not_restarted['Native API filter']
        assert 'is not nova-tags' in not_restarted['EC2 endpoint']
        sandbox_cloud.restart(sandbox, ['nova', 'heat'], print)

        assert (
            failed_checks(
                cloud, '--heat-config-file', sandbox.config_file('heat'), status=0
            )
            == {}
        )
        stack = stacks.Stack(project, stacks.hot({'box': stacks.instance({'a': '1'})}))
        kinds = [each['ResourceType'] for each in project.ec2.describe_tags()['Tags']]
        assert sorted(kinds) == ['instance'] * 6 + ['network-interface'] * 5

        make_stock()
        with pytest.raises(client.NotInstalled):
            stack.tags('box')
        stack.delete()


def test_the_check_finds_subtler_mistakes(sandbox, cloud, tmp_path):
    paste, heat_conf = tmp_path / 'paste.ini', tmp_path / 'heat.conf'
    text = (sandbox.etc / 'api-paste.ini').read_text()
    text = text.replace('keystonecontext ec2_tags', 'ec2_tags keystonecontext')
    paste.write_text(
        text.replace('http_proxy_to_wsgi ec2_tags_app', 'request_log ec2_tags_app')
    )
    heat_conf.write_text(
        sandbox.config_file('heat').read_text().replace('name = service', 'name = demo')
    )
    failed = failed_checks(
        cloud, '--paste-config', paste, '--heat-config-file', heat_conf
    )
    assert len(failed) == 3
    assert 'wrong place' in failed['Native API filter']
    assert 'Take request_log out' in failed['EC2 endpoint']
    assert 'openstack role add' in failed["Heat's service user"]


def test_import_metadata(cloud, project):
    server = project.create_server(
        {'taken': 'tag'},
        metadata={'env': 'prod', 'taken': 'other', 'aws:x': '', 'left': '1'},
    )
    command = [
        'import-metadata',
        '--project-id',
        project.project_id,
        '--key',
        'e*',
        '--key',
        'taken',
        '--key',
        'aws:x',
    ]
    assert 'Would import 1 tags' in cloud.manage(*command, '--dry-run')
    assert project.tags.get('instance', server) == {'taken': 'tag'}
    first, second = cloud.manage(*command), cloud.manage(*command)
    assert project.tags.get('instance', server) == {'taken': 'tag', 'env': 'prod'}
    assert f"Skipped instance {server} 'taken': it already has another value" in first
    assert f"Skipped instance {server} 'aws:x'" in first
    assert (
        'Imported 0 tags and 0 old ids; 1 tags were there already, and 2 were skipped'
        in second
    )


def stored(sandbox, *users):
    """Return the resources that have rows, whether or not the API lists them."""
    with clones.nova_database(sandbox, 'api') as database:
        rows = database.execute(
            'SELECT project_id, resource_id FROM ec2_tags UNION SELECT project_id, '
            'resource_id FROM ec2_tags_resources UNION SELECT project_id, '
            'resource_id FROM ec2_tags_guests'
        )
        return {row[1] for row in rows if row[0] in [each.project_id for each in users]}


SMALL_PAGES = {
    'nova': '[api]\nmax_limit = 2\n[DEFAULT]\nreclaim_instance_interval = 3600\n',
    'cinder': '[DEFAULT]\nosapi_max_limit = 2\n',
    'glance': '[DEFAULT]\napi_limit_max = 2\nlimit_param_default = 2\n',
    'neutron': '[DEFAULT]\npagination_max_limit = 2\n',
}


@disruptive
def test_purge_removes_only_what_is_gone_for_good(sandbox, cloud, project):
    sdk, doomed_project, receiver = project.sdk, cloud.new_member(), cloud.new_member()
    made = {
        'instance': [project.create_server(wait=False) for _ in range(4)],
        'volume': [project.create_volume() for _ in range(8)],
        'image': [project.create_image() for _ in range(4)],
        'network-interface': project.create_ports(4),
    }
    project.tags.change(
        [(kind, each) for kind, some in made.items() for each in some], {'k': 'v'}
    )
    untagged = project.create_server(wait=False)
    for each in (untagged, *made['instance']):
        project.tags.set_guest_access(each, True)
    project.delete_server(untagged)
    doomed_project.tags.update('image', cloud.image, {'k': 'v'})
    cloud.admin.sdk.identity.delete_project(doomed_project.project_id)
    project.delete_server(made['instance'][0])
    sdk.block_storage.delete_volume(made['volume'][0])
    sdk.image.delete_image(made['image'][0])
    sdk.network.delete_port(made['network-interface'][0])
    transfer = sdk.block_storage.create_transfer(volume_id=made['volume'][1])
    receiver.sdk.block_storage.accept_transfer(transfer.id, transfer.auth_key)
    everything = stored(sandbox, project, doomed_project)
    gone = {cloud.image, made['volume'][1], *(some[0] for some in made.values())}
    gone.add(untagged)

    with faults.appended(sandbox, SMALL_PAGES):
        soft_deleted = made['instance'][1]
        sdk.compute.delete_server(soft_deleted)
        project.wait_for_server(soft_deleted, 'SOFT_DELETED')
        assert {tag.resource_id for tag in project.tags.list()} == everything - gone - {
            soft_deleted
        }

        for service in ('cinder', 'glance', 'neutron', 'keystone'):
            with faults.frozen(sandbox, service):
                cloud.manage('purge', status=1, settings='[ec2_tags]\ntimeout = 1\n')
        cloud.manage(
            'purge',
            status=1,
            settings='[keystone_authtoken]\nusername = demo\nproject_name = demo\n',
        )
        listed = cloud.manage('purge', '--dry-run')
        assert {each for each in everything if each in listed} == gone
        assert stored(sandbox, project, doomed_project) == everything

        cloud.manage('purge', '--batch-size', '7')
        assert stored(sandbox, project, doomed_project) == everything - gone
        sdk.compute.post(
            f'/servers/{soft_deleted}/action', json={'restore': None}, raise_exc=True
        )
        project.wait_for_server(soft_deleted)
        assert project.tags.get('instance', soft_deleted) == {'k': 'v'}

    purged, written = project.tags.history(made['instance'][0])
    assert (purged.via, purged.before, written.after) == ('purge', 'v', 'v')
    assert 'Removed 0 changes' in cloud.manage('trim-history', '--days', '1')
    assert 'Would remove 0 ' not in cloud.manage(
        'trim-history', '--days=0', '--dry-run'
    )
    assert len(list(project.tags.history(made['instance'][0]))) == 2


@disruptive
def test_hanging_services_and_the_healthcheck(sandbox, project):
    made = project.create_one_of_each()
    project.tags.change(made.items(), {'k': 'v'})
    ec2 = project.ec2
    with faults.reconfigured(sandbox, 'nova', settings='timeout = 1\n'):
        for service in ('cinder', 'glance', 'neutron', 'keystone'):
            with faults.frozen(sandbox, service):
                assert ec2_error(ec2.describe_tags)[:2] == (503, 'Unavailable')
    health = sandbox.url('nova') + '/healthcheck/ec2-tags'
    with faults.tag_table_missing(sandbox):
        assert requests.get(health, timeout=60).status_code == 503
    assert requests.get(health, timeout=60).status_code == 200


@disruptive
def test_two_cells(sandbox, cloud, project, tmp_path):
    """The second cell has a real database, filled by copying, and no compute host."""
    name, first = unique('cell'), project.create_server({'k': 'v'}, networked=True)
    nova_manage = ['nova-manage', '--config-file', sandbox.config_file('nova')]
    cell = [
        '--name',
        name,
        '--database_connection',
        sandbox.sqlite_url('nova', name),
        '--transport-url',
        f'fake:/{name}',
    ]
    cloud.admin.run(*nova_manage, 'cell_v2', 'create_cell', *cell)
    its_own = tmp_path / 'cell.conf'
    its_own.write_text(f'[database]\nconnection = {sandbox.sqlite_url("nova", name)}')
    cloud.admin.run(
        *nova_manage, '--config-file', its_own, 'db', 'sync', '--local_cell'
    )
    with clones.nova_database(sandbox, 'api') as api:
        (cell_id,) = api.execute(
            'SELECT id FROM cell_mappings WHERE name = ?', [name]
        ).fetchone()
    try:
        (second,) = clones.clone(sandbox, first, 1, name, cell_id=cell_id)
        project.ec2.create_tags(
            Resources=[ec2_id(second)], Tags=[{'Key': 'k', 'Value': 'v'}]
        )
        found = project.ec2.describe_instances(Filters=aws_filters({'tag:k': 'v'}))[
            'Reservations'
        ]
        assert len(found) == 2
        # Nova learns of cells as it starts.
        sandbox_cloud.restart(sandbox, ['nova'], print)
        assert {
            each['id'] for each in project.tags.servers(client.Selector({'k': 'v'}))
        } == {first, second}

        with (
            clones.nova_database(sandbox, 'main') as main,
            clones.nova_database(sandbox, name) as other,
        ):
            (number,) = main.execute(
                'SELECT id FROM instance_id_mappings WHERE uuid = ?', [first]
            ).fetchone()
            other.execute(
                'INSERT INTO instance_id_mappings (id, uuid, deleted) VALUES (?, ?, 0)',
                [number, second],
            )
        _, code, message = ec2_error(
            project.ec2.describe_tags,
            Filters=aws_filters({'resource-id': f'i-{number:08x}'}),
        )
        assert (code, first in message, second in message) == ('InvalidID', True, True)

        with clones.nova_database(sandbox, name) as other:
            other.execute('ALTER TABLE instances RENAME TO away')
        assert ec2_error(project.ec2.describe_instances)[:2] == (503, 'Unavailable')
        with pytest.raises(client.Unavailable, match='cell'):
            # Another test trims the history.
            project.tags.usage('k', start=times.now() - datetime.timedelta(hours=1))
    finally:
        with clones.nova_database(sandbox, 'api') as api:
            api.execute('DELETE FROM instance_mappings WHERE cell_id = ?', [cell_id])
            api.execute('DELETE FROM cell_mappings WHERE id = ?', [cell_id])
        sandbox_cloud.restart(sandbox, ['nova'], print)


def test_the_aws_endpoint_runs_in_processes_of_its_own(
    sandbox, owner, server, tmp_path
):
    page = (REPOSITORY / 'docs' / 'operating.md').read_text()
    (paste,) = re.findall(r'```ini\n([^`]*urlmap_factory[^`]*)```', page)
    (tmp_path / 'api-paste.ini').write_text(paste)
    (tmp_path / 'nova.conf').write_text(sandbox.config_file('nova').read_text())
    with own_nova(
        types.SimpleNamespace(etc=tmp_path), 'counting_nova', tmp_path
    ) as url:
        ec2 = clients.ec2(f'{url}/services/Cloud', owner.keys)
        ec2.create_tags(Resources=[server], Tags=[{'Key': 'k', 'Value': 'v'}])
        assert requests.get(f'{url}/v2.1/servers', timeout=60).status_code == 404
    assert owner.tags.get('instance', server) == {'k': 'v'}
