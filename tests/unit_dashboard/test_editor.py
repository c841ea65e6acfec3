"""One resource's tags, in the tabs of Horizon's pages and on a page of our own."""

import copy
import types

import pytest
from openstack_dashboard.api import neutron

from nova_tags.model import protocol, rules
from tests.unit_dashboard.browsing import ADMIN_PANEL, AWKWARD, PANEL, text_of

# Operators' copies of the enabled files name these groups and classes.
_TABS = [
    ('project.instances.tabs.InstanceDetailTabs', 'InstanceTab', 'instance'),
    ('project.volumes.tabs.VolumeDetailTabs', 'VolumeTab', 'volume'),
    ('project.snapshots.tabs.SnapshotDetailTabs', 'SnapshotTab', 'snapshot'),
    ('project.networks.tabs.NetworkDetailsTabs', 'NetworkTab', 'vpc'),
    ('project.networks.subnets.tabs.SubnetDetailTabs', 'SubnetTab', 'subnet'),
    ('project.networks.ports.tabs.PortDetailTabs', 'PortTab', 'network-interface'),
    ('project.routers.tabs.RouterDetailTabs', 'RouterTab', 'route-table'),
    ('admin.instances.tabs.AdminInstanceDetailTabs', 'InstanceTab', 'instance'),
    ('admin.volumes.tabs.VolumeDetailTabs', 'VolumeTab', 'volume'),
    ('admin.snapshots.tabs.SnapshotDetailsTabs', 'SnapshotTab', 'snapshot'),
    ('admin.networks.views.NetworkDetailsTabs', 'NetworkTab', 'vpc'),
    ('admin.networks.ports.tabs.PortDetailTabs', 'PortTab', 'network-interface'),
    ('admin.routers.tabs.RouterDetailTabs', 'RouterTab', 'route-table'),
]
_UNTOUCHED = {AWKWARD: AWKWARD, 'lines': ' one\r\ntwo ', 'items': ''}
_TAGS = {'env': 'dev', 'old': 'x', 'cost': '7'}
_STACK = {protocol.STACK_NAME: 'shop', protocol.STACK_ID: 'shop-id'}


@pytest.fixture
def server(project, manager):
    server = project.create_server(_TAGS | _UNTOUCHED, name='web')
    project.with_service_token().update('instance', server, _STACK)
    keys = {'cost': {'protected': True}, 'env': {'values': ['dev', 'prod', 'test']}}
    manager.tags.set_policy('p', {'mode': 'enforce', 'keys': keys})
    return server


def _page(server, panel=PANEL):
    return f'{panel}resource/instance/{server}/'


def _stored(project, server):
    tags = project.tags.get('instance', server)
    return {key: value for key, value in tags.items() if not rules.is_reserved(key)}


@pytest.mark.parametrize(('group', 'class_name', 'type_name'), _TABS)
def test_each_tab_edits_its_type(visit, cloud, project, group, class_name, type_name):
    made = project.create(type_name, {'kind': type_name})
    is_admin = group.startswith('admin')
    panel = ADMIN_PANEL if is_admin else PANEL
    # A page with a form, which sets the cookie that the tab's form needs.
    user = visit(
        cloud.admin if is_admin else project, f'{panel}resource/{type_name}/{made}/'
    )
    resource = types.SimpleNamespace(id=made, status='ACTIVE')
    arguments = {
        'vpc': {'network_id': made},
        'network-interface': {'port': neutron.Port({'id': made})},
        'route-table': {'router': resource},
    }.get(type_name, {type_name: resource})
    tab = user.open_tab(group, panel, **arguments)
    assert type(tab).__name__ == class_name
    assert user.field('kind').value == type_name
    user.fill('kind', 'edited')
    user.save()
    user.sees('The tags were saved')
    assert project.tags.get(type_name, made) == {'kind': 'edited'}


@pytest.mark.parametrize('type_name', ['image', 'security-group', 'elastic-ip'])
def test_a_type_with_no_tab_is_edited_in_the_panel(visit, project, type_name):
    made = project.create(type_name, {'kind': type_name}, name='plain')
    user = visit(project)
    user.follow('Edit Tags')
    assert user.texts('//h2/a') == ['plain']
    user.fill('kind', 'edited')
    user.save()
    user.sees('The tags were saved')
    assert project.tags.get(type_name, made) == {'kind': 'edited'}
    user.follow('Undo')
    assert project.tags.get(type_name, made) == {'kind': type_name}


def test_reserved_and_protected_tags_are_locked(visit, project, server):
    user = visit(project, _page(server))
    for key in ('cost', protocol.STACK_NAME):
        (row,) = user.find('//*[@data-key=$key]', key=key)
        assert len(row.find_class('fa-lock')) == 1
        assert row.xpath('.//input') == []
    assert user.field(AWKWARD).value == AWKWARD


def test_a_refusal_a_conflict_and_a_save(visit, project, server):
    user = visit(project, _page(server))
    user.fill('env', 'porod')
    user.check('Remove old')
    user.fill('New key', 'team')
    user.fill('New value', ' web ')
    assert "does not allow 'porod'" in user.save()

    user.fill('env', 'prod')
    theirs = {'env': 'test', 'theirs': 'kept'}
    project.tags.update('instance', server, theirs)
    user.save()
    user.sees('someone else has changed', 'env: dev → test')
    assert _stored(project, server) == _UNTOUCHED | _TAGS | theirs
    user.save()
    user.sees('The tags were saved')
    saved = {'env': 'prod', 'cost': '7', 'team': 'web', 'theirs': 'kept'}
    assert _stored(project, server) == _UNTOUCHED | saved
    (history,) = user.page.find_class('history')
    assert 'env: test → prod' in text_of(history)


def test_a_form_that_makes_no_sense_is_refused(visit, project, server):
    user = visit(project, _page(server))
    assert user.save() == 'There is no change to save.'
    user.fill('old', 'one')
    user.fill('New key', 'old')
    user.fill('New value', 'another')
    assert "'old' has a row already" in user.save()
    user.fill('New key', '')
    assert user.save() == 'A tag key cannot be empty'
    user.find('//input[@name="seen"]')[0].value = '['
    assert 'The form is damaged' in user.save()
    assert _stored(project, server) == _UNTOUCHED | _TAGS


def test_a_resource_links_to_all_of_its_stack(visit, project, server):
    service = project.with_service_token()
    root = {protocol.ROOT_STACK_NAME: 'mall', protocol.ROOT_STACK_ID: 'mall-id'}
    service.update('volume', project.create_volume(name='disk'), _STACK)
    service.update('vpc', project.create('vpc', name='net'), root)
    user = visit(project, _page(server))
    user.follow('Show everything in the stack shop')
    assert user.names() == ['disk', 'web']
    service.update('instance', server, root)
    user.go(_page(server))
    user.follow('Show everything in the stack mall')
    assert user.names() == ['net', 'web']


def test_a_reader_gets_no_field(visit, project, server):
    reader = visit(project.colleague('reader'), _page(server))
    reader.sees(AWKWARD)
    assert reader.find('//input[not(@type="hidden")]|//button') == []


def test_an_admin_changes_a_protected_tag(visit, cloud, project, server):
    admin = visit(cloud.admin, _page(server, ADMIN_PANEL))
    admin.sees('Instance: web', 'Protected by the policy p')
    admin.fill('cost', '8')
    admin.save()
    admin.sees('cost: 7 → 8')
    assert _stored(project, server)['cost'] == '8'


def test_a_stranger_sees_no_tag(visit, cloud, server):
    stranger = visit(cloud.new_member(), _page(server))
    assert server in stranger.texts('//*[@role="alert"]')[0]
    assert stranger.find('//*[@data-key]') == []


def test_slips_in_a_new_row_are_named(visit, project, manager):
    server = project.create_server({'cost': '7', 'backup': 'daily'})
    manager.tags.set_policy(
        'p', {'mode': 'enforce', 'keys': {'cost': {'protected': True}}}
    )
    user = visit(project, f'{PANEL}resource/instance/{server}/')
    for key, words in [
        ('cost', 'Protected by the policy p'),
        ('backup', 'has a row already'),
    ]:
        user.fill('New key', key)
        assert words in user.save()
    user.fill('New key', 'Backup')
    lost = copy.copy(user)
    user.save()
    user.sees("'Backup' is set beside 'backup'")
    lost.save()
    lost.sees('The tags are like this already')
