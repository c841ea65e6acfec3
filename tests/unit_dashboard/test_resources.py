"""Finding resources."""

import uuid

import pytest

from nova_tags.model import protocol, resource_types
from tests.unit_dashboard.browsing import AWKWARD, PANEL, text_of

_PAGES = {
    'instance': 'instances/{}/',
    'volume': 'volumes/{}/',
    'snapshot': 'snapshots/{}',
    'vpc': 'networks/{}/detail',
    'subnet': 'networks/subnets/{}/detail',
    'security-group': 'security_groups/{}/',
    'network-interface': 'networks/ports/{}/detail',
    'route-table': 'routers/{}/',
    'elastic-ip': 'ec2_tags/resource/elastic-ip/{}/',
    'image': 'images/{}/',
}


def _link(user, name):
    (link,) = user.controls(name)
    return link.get('href')


def test_an_empty_project_is_told_what_to_do(visit, project):
    visit(project).sees('This project has no resources yet')


def test_a_search_is_refined_and_widened(visit, project):
    project.create_server({'env': 'prod', AWKWARD: AWKWARD}, name='web')
    project.create_server({'env': 'prod', 'owner': 'dba'}, name='db')
    project.create_server(name='bare')
    project.create('volume', {'env': 'prod'}, name='disk')
    user = visit(project, PANEL + '?resource_type=instance')
    assert user.names() == ['bare', 'db', 'web']
    parts = user.row('web').xpath('.//a[@class="tag"]/span')
    assert [text_of(part) for part in parts] == [AWKWARD, AWKWARD, 'env', 'prod']

    user.fill('Key', 'env')
    user.fill('Value', ' pro* ')
    user.follow('Filter')
    assert user.names() == ['db', 'web']
    user.fill('Condition', 'lacks')
    user.fill('Key', 'owner')
    user.follow('Filter')
    assert user.names() == ['web']
    assert user.url.endswith('?tag:env=pro*&resource_type=instance&not-tag:owner=*')
    user.follow('Lacks owner')
    assert user.names() == ['db', 'web']

    user.follow(user.row('web').find_class('tag')[0])
    assert user.names() == ['web']
    user.fill('Key', 'env = Prod')
    user.follow('Filter')
    assert user.url.endswith('&tag:env=Prod')
    user.sees('No resource matches')


def test_an_address_takes_bare_keys(visit, project):
    project.create_server({'env': 'prod'}, name='web')
    project.create_server({'env': 'prod', 'owner': 'dba'}, name='db')
    project.create_server(name='bare')
    user = visit(project, PANEL + '?tag-key=env&not-tag-key=own*')
    assert user.names() == ['web']
    user.sees('Has env', 'Lacks own*')


def test_a_search_that_makes_no_sense_is_refused(visit, project):
    user = visit(project, PANEL + '?env=prod')
    user.sees("'env' has no meaning in a search")
    user.go(PANEL)
    user.fill('Value', AWKWARD)
    user.follow('Filter')
    user.sees('Give the key that has this value')
    assert user.field('Value').value == AWKWARD


def test_many_tags_are_folded_and_the_stack_name_is_not(visit, project):
    server = project.create_server({'a': '1'}, name='first')
    automatic = {protocol.STACK_NAME: 'shop', protocol.STACK_ID: 'id'}
    project.with_service_token().update('instance', server, automatic)
    project.create('volume', {f'k{number}': '' for number in range(8)}, name='second')
    user = visit(project)
    assert user.texts('//summary') == ['1 more', '2 more']
    assert user.texts('//details/a/span[1]') == [protocol.STACK_ID, 'k6', 'k7']


@pytest.mark.parametrize('type_name', _PAGES)
def test_each_type_links_to_its_page(visit, project, type_name):
    made = project.create(type_name, name='linked')
    user = visit(project)
    assert _link(user, 'linked') == '/project/' + _PAGES[type_name].format(made)
    assert resource_types.TYPES[type_name].label in text_of(user.row('linked'))


def test_a_root_disk_does_not_link_to_cinder(visit, cloud, project):
    start = uuid.uuid4().hex[:12] + '8'
    disk = cloud.providers['volume'].add(project.project_id, start, name='root')
    project.tags.update('volume', disk, {'env': 'prod'})
    user = visit(project)
    assert _link(user, 'root') == f'{PANEL}resource/volume/{disk}/'
    user.follow('root')
    assert user.field('env').value == 'prod'


def test_ten_thousand_servers_take_no_more_calls_than_one(visit, project, api_calls):
    def calls():
        api_calls.clear()
        user.go(PANEL + '?resource_type=instance')
        return len(api_calls)

    def shown():
        return [box.get('value').split(':')[1] for box in user.find('//td/input')]

    servers = [project.create_server(name='clone')]
    user = visit(project)
    for_one = calls()
    servers += [project.create_server(name='clone') for _ in range(10_000)]
    assert calls() == for_one == 2

    first = shown()
    user.follow('Next »')
    assert first + shown() == sorted(servers)[:40]
    user.sees('Displaying 21 to 40 of 10001')
    user.follow('\N{SINGLE LEFT-POINTING ANGLE QUOTATION MARK} Previous')
    assert shown() == first
    user.follow('Edit All Matching')
    user.fill('Key', 'env')
    user.follow('Preview')
    user.sees('at most 1000 resources')


def test_a_reader_is_offered_no_change(visit, project, manager):
    project.create_server({'Env': 'prod'})
    manager.tags.set_policy('p', {'keys': {'env': {'required': True}}})
    reader = visit(project.colleague('reader'))
    for path in ('', 'compliance/', 'policies/', 'upload/'):
        reader.go(PANEL + path)
        assert reader.find('//*[@type="checkbox"]') == []
        offered = {text_of(button) for button in reader.page.find_class('btn')}
        assert offered <= {'Filter', 'Download Workbook', 'Download CSV', 'View Tags'}
    reader.sees('You are not allowed to change tags')


def test_resources_are_sorted_and_found_by_name(visit, project):
    for type_name, name in [
        ('instance', 'web-2'),
        ('volume', 'Web-1'),
        ('instance', 'db'),
    ]:
        project.create(type_name, name=name)
    user = visit(project)

    def shown():
        return user.texts('//tbody/tr/td[2]/a')

    assert shown() == ['db', 'Web-1', 'web-2']
    user.follow('Name')
    assert shown() == ['web-2', 'Web-1', 'db']
    user.follow('Type')
    user.fill('Name contains', 'WEB')
    user.follow('Filter')
    assert shown() == ['web-2', 'Web-1']
    user.follow('Edit All Matching')
    user.fill('Key', 'tier=web')
    user.follow('Preview')
    user.sees('2 resources will change', "'tier=web' is taken as one key")
