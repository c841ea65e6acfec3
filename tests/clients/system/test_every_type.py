"""The slow clients, which share one project that has every type of resource."""

import datetime
import json
import shutil

import pytest

from tests.clients import support
from tests.support import cloud

WEB_TAGS = {'role': 'web', **support.AWKWARD_TAGS}


def create_tagged(owner, tags):
    uuids = owner.create_one_of_each()
    for kind, uuid in uuids.items():
        owner.tags.update(kind, uuid, tags)
    return uuids


def ec2_ids(uuids):
    return {kind: cloud.ec2_id(uuid, kind) for kind, uuid in uuids.items()}


def join(owner, uuids):
    """Put the resources to use, so that their records refer to one another."""
    nova, neutron = owner.sdk.compute, owner.sdk.network
    server, port = uuids['instance'], uuids['network-interface']
    router = neutron.update_router(
        uuids['route-table'], external_gateway_info={'network_id': owner.cloud.public}
    )
    neutron.add_interface_to_router(router, uuids['subnet'])
    neutron.create_security_group_rule(
        security_group_id=uuids['security-group'],
        direction='ingress',
        protocol='tcp',
        port_range_min=443,
        port_range_max=443,
    )
    neutron.update_port(port, security_group_ids=[uuids['security-group']])
    neutron.update_ip(uuids['elastic-ip'], port_id=port)
    nova.create_server_interface(server, port_id=port)
    nova.create_volume_attachment(server, uuids['volume'])
    cinder = owner.sdk.block_storage
    cloud.wait_for(lambda: cinder.get_volume(uuids['volume']).status == 'in-use')


@pytest.fixture
def project(module_project):
    return module_project


@pytest.fixture(scope='module')
def db(module_project):
    """What no recipe should find."""
    return create_tagged(module_project, {'role': 'db'})


@pytest.fixture(scope='module')
def web(module_project, db):
    uuids = create_tagged(module_project, WEB_TAGS)
    join(module_project, uuids)
    return uuids


@pytest.fixture
def floating_ip(project, web):
    return project.sdk.network.get_ip(web['elastic-ip'])


@pytest.fixture
def tofu_recipe():
    return support.RECIPES / 'opentofu' / 'by_tag' / 'main.tf'


def test_opentofu_finds_each_type_by_tag(project, web, floating_ip, tofu):
    tofu('apply', '-auto-approve')

    outputs = json.loads(tofu('output', '-json').stdout)
    assert outputs['account']['value'] == project.project_id
    found, ids = outputs['web']['value'], ec2_ids(web)
    assert {kind: (each['id'], each['tags']) for kind, each in found.items()} == {
        kind: (ids[kind], project.tags.get(kind, web[kind]))
        for kind in ('instance', 'vpc', 'subnet', 'security-group', 'image', 'volume')
    }
    instance = found['instance']
    assert instance['instance_type'] == 'm1.small'
    assert instance['private_ip'] == floating_ip.fixed_ip_address
    assert instance['public_ip'] == floating_ip.floating_ip_address
    assert instance['subnet_id'] == ids['subnet']
    assert instance['vpc_security_group_ids'] == [ids['security-group']]
    assert [d['volume_id'] for d in instance['ebs_block_device']] == [ids['volume']]
    cidr = project.sdk.network.get_subnet(web['subnet']).cidr
    assert found['vpc']['cidr_block'] == found['subnet']['cidr_block'] == cidr
    group = project.sdk.network.get_security_group(web['security-group'])
    assert found['security-group']['name'] == group.name
    assert found['image']['name'] == project.sdk.image.get_image(web['image']).name
    assert found['volume']['size'] == 1


def test_ansible_reports_each_type_by_tag(project, shell, web, floating_ip):
    sections = {
        'instance': ('instances', 'instance_id'),
        'volume': ('volumes', 'id'),
        'snapshot': ('snapshots', 'snapshot_id'),
        'image': ('images', 'image_id'),
        'vpc': ('vpcs', 'vpc_id'),
        'subnet': ('subnets', 'subnet_id'),
        'security-group': ('security_groups', 'group_id'),
        'network-interface': ('network_interfaces', 'id'),
        'route-table': ('route_tables', 'route_table_id'),
        'elastic-ip': ('addresses', 'allocation_id'),
    }
    shutil.copy(support.RECIPES / 'ansible' / 'report.yml', shell.home)

    shell.run(support.PYPI_CLIENTS / 'ansible-playbook', 'report.yml')

    report = json.loads((shell.home / 'report.json').read_text())
    found, ids = {}, ec2_ids(web)
    for kind, uuid in web.items():
        section, id_field = sections[kind]
        (found[kind],) = report[section]
        assert found[kind][id_field] == ids[kind]
        assert found[kind]['tags'] == project.tags.get(kind, uuid)
    assert found['instance']['public_ip_address'] == floating_ip.floating_ip_address
    assert found['volume']['attachment_set'][0]['instance_id'] == ids['instance']
    assert found['snapshot']['volume_id'] == ids['volume']
    assert found['subnet']['vpc_id'] == ids['vpc']
    assert found['security-group']['ip_permissions'][0]['to_port'] == 443
    assert found['network-interface']['attachment']['instance_id'] == ids['instance']
    assert found['route-table']['associations'][0]['subnet_id'] == ids['subnet']
    assert found['elastic-ip']['instance_id'] == ids['instance']


def test_ansible_keeps_two_servers_of_one_name_apart(project, shell, web, db):
    name = project.server(web['instance'])['name']
    twin = support.Server.create(project, name=name)
    inventory = support.RECIPES / 'ansible' / 'by_name.aws_ec2.yml'

    result = shell.run(
        support.PYPI_CLIENTS / 'ansible-inventory', '-i', inventory, '--list'
    )

    assert set(json.loads(result.stdout)['aws_ec2']['hosts']) == {
        f'{name}.{cloud.ec2_id(web["instance"])}',
        f'{name}.{twin.id}',
        project.server(db['instance'])['name'],
    }


def test_custodian_finds_tags_and_marks_each_type(project, custodian, web, db):
    def values(key):
        return {tag.resource_id: tag.value for tag in project.tags.list(key=key)}

    def mark_in(days):
        day = datetime.datetime.now(datetime.UTC) + datetime.timedelta(days)
        return f'Resource does not meet policy: notify@{day:%Y/%m/%d}'

    before = mark_in(7)
    custodian('mark.yml')

    assert values('backup') == dict.fromkeys(web.values(), 'daily')
    marks = values('maid_status')
    assert marks.keys() == set(web.values())
    # Midnight may have come in between.
    assert set(marks.values()) <= {before, mark_in(7)}

    not_yet = mark_in(30)
    for kind, uuid in db.items():
        project.tags.update(kind, uuid, {'maid_status': not_yet})
    custodian('review.yml')

    assert values('review') == dict.fromkeys(web.values(), 'due')
    assert values('maid_status') == dict.fromkeys(db.values(), not_yet)
