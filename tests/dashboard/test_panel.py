"""Finding resources, and changing many."""

import csv
import io

from playwright.sync_api import expect

from nova_tags.client import cells
from tests.dashboard.browsing import AWKWARD, PANEL
from tests.support import clones


def test_find_change_and_undo(visit, project):
    web = project.create_server({'env': 'prod', AWKWARD: AWKWARD}, name='web')
    db = project.create_server({'env': 'prod', 'owner': 'dba'}, name='db', wait=False)
    full = {f'{n:02}' + 'k' * 126: 'v' * 256 for n in range(50)}
    project.create_server(full, name='full', wait=False)
    user = visit(project, PANEL + '?resource_type=instance')
    assert user.names() == ['db', 'full', 'web']
    expect(user.row('web').locator('.tag span')).to_have_text(
        [AWKWARD, AWKWARD, 'env', 'prod']
    )
    user.row('full').locator('summary').click()
    assert user.page.evaluate('document.body.scrollWidth <= innerWidth')
    user.picture('long-tags')

    offered = user.page.locator('datalist option')
    user.field('Key').fill('env')
    expect(offered).to_have_count(53)
    user.page.keyboard.press('Tab')
    expect(offered).to_have_text(['prod'])
    user.page.keyboard.type(' pro* ')
    with user.page.expect_navigation():
        user.page.keyboard.press('Enter')
    assert user.names() == ['db', 'web']
    user.field('Condition').select_option('lacks')
    user.field('Key').fill('owner')
    user.follow('Filter')
    assert user.names() == ['web']
    assert user.page.url.endswith(
        '?tag:env=pro*&resource_type=instance&not-tag:owner=*'
    )
    user.picture('search')
    user.follow(user.ours.locator('.tag').first)
    assert user.names() == ['web']
    user.field('Key').fill('env = Prod')
    user.follow('Filter')
    assert user.page.url.endswith('&tag:env=Prod')
    user.sees('No resource matches')
    user.go(PANEL + '?env=prod')
    user.sees("'env' has no meaning in a search")

    user.go(PANEL + '?resource_type=instance')
    user.field('Select all on this page').check()
    user.follow('Edit Selected')
    user.field('Key').fill('aws:team')
    user.field('Value').fill(AWKWARD)
    user.control('Another Tag').click()
    user.field('Action').last.select_option('remove')
    user.field('Key').last.fill('owner')
    user.follow('Preview')
    user.sees('reserved')
    expect(user.field('Value').first).to_have_value(AWKWARD)
    user.field('Key').first.fill('team')
    user.follow('Preview')
    user.sees('2 resources will change', '1 will be left', 'at most 50 tags')
    user.picture('bulk-preview')
    assert 'team' not in project.tags.get('instance', web)

    project.tags.update('instance', web, {'team': 'theirs'})
    user.follow('Apply')
    user.sees('1 resource was changed', '1 was left')
    user.picture('bulk-applied')
    assert project.tags.get('instance', db) == {'env': 'prod', 'team': AWKWARD}
    assert project.tags.get('instance', web)['team'] == 'theirs'
    user.follow('Undo')
    assert project.tags.get('instance', db) == {'env': 'prod', 'owner': 'dba'}
    user.picture('history')


def test_the_spreadsheet(visit, project):
    server = project.create_server({'note': AWKWARD}, name='web', wait=False)
    user = visit(project, PANEL + '?resource_type=instance&not-tag:owner=*')
    (row,) = csv.DictReader(io.StringIO(text := user.download()))
    assert (row['tag:note'], row['tag:owner']) == (cells.quote(AWKWARD), '')

    def upload(content):
        file = {'name': 'a.csv', 'mimeType': 'text/csv', 'buffer': content.encode()}
        user.field('CSV file').set_input_files(file)
        user.follow('Preview')

    user.follow('Upload CSV')
    upload(text + 'instance,,absent,,\n')
    user.sees("Line 3: No instance has the name 'absent'")
    upload(text.rstrip() + 'ops\n')
    user.picture('upload')
    user.follow('Apply')
    assert project.tags.get('instance', server) == {'note': AWKWARD, 'owner': 'ops'}


def test_ten_thousand_servers_take_no_more_calls_than_one(visit, sandbox, project):
    def calls():
        log, call = sandbox.log_file('dashboard'), sandbox.url('nova') + ' "GET'
        before = log.read_text().count(call)
        user.go(PANEL + '?resource_type=instance')
        return log.read_text().count(call) - before

    server = project.create_server()
    user = visit(project)
    for_one = calls()
    made = clones.clone(sandbox, server, 10_000)
    assert calls() == for_one == 2

    def shown():
        boxes = user.ours.locator('[name=selected]')
        return boxes.evaluate_all('all => all.map(box => box.value.split(":")[1])')

    first = shown()
    user.picture('paging')
    user.follow('Next »')
    assert first + shown() == sorted([server, *made])[:40]
    user.follow('Edit All Matching')
    user.field('Key').fill('env')
    user.follow('Preview')
    user.sees('at most 1000 resources')
