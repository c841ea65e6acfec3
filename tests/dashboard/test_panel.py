"""One pass through the panel, for its scripts. tests/unit_dashboard has the rest."""

import csv
import io

from playwright.sync_api import expect

from nova_tags.client import cells
from tests.dashboard.browsing import AWKWARD, PANEL
from tests.support import sheets


def test_find_change_and_undo(visit, project):
    project.create_server({'env': 'prod', AWKWARD: AWKWARD}, name='web', wait=False)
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
    user.picture('search')

    user.field('Select all on this page').check()
    user.follow('Edit Selected')
    user.field('Key').fill('team')
    user.field('Value').fill(AWKWARD)
    user.control('Another Tag').click()
    user.field('Action').last.select_option('remove')
    user.field('Key').last.fill('owner')
    user.follow('Preview')
    expect(user.field('Value').first).to_have_value(AWKWARD)
    user.sees('2 resources will change')
    user.picture('bulk-preview')
    user.follow('Apply')
    user.picture('bulk-applied')
    assert project.tags.get('instance', db) == {'env': 'prod', 'team': AWKWARD}
    user.follow('Undo')
    assert project.tags.get('instance', db) == {'env': 'prod', 'owner': 'dba'}
    user.picture('history')

    user.go(PANEL + '?resource_type=instance&tag:env=prod&not-tag:owner=*')
    (row,) = csv.DictReader(io.StringIO(user.download()))
    assert cells.quote(AWKWARD) in row.values()
    user.follow('Upload')
    edited = io.StringIO()
    csv.writer(edited).writerows([row.keys(), (row | {'tag:owner': 'ops'}).values()])
    content = edited.getvalue().encode()
    file = {'name': 'a.csv', 'mimeType': 'text/csv', 'buffer': content}
    user.field('Workbook or CSV file').set_input_files(file)
    user.follow('Preview')
    user.sees('1 resource will change', 'owner: no tag → ops')
    user.picture('upload')


def test_a_stale_workbook_and_a_previewed_repair(visit, project, tmp_path):
    web, db = (
        project.create_server({'env': 'dev'}, name=name, wait=False)
        for name in ('web', 'db')
    )
    manager = project.colleague('manager')
    user = visit(manager, PANEL + '?resource_type=instance')
    with user.page.expect_download() as started:
        user.control('Download Workbook').click()
    path = tmp_path / started.value.suggested_filename
    started.value.save_as(path)
    project.tags.update('instance', db, {'env': 'qa'})
    sheets.edit(path, {'web': {'tag:env': 'prod'}})
    user.follow('Upload')
    user.field('Workbook or CSV file').set_input_files(path)
    user.follow('Preview')
    user.sees('1 resource will change', 'env: dev → prod')
    user.follow('Apply')
    assert project.tags.get('instance', db) == {'env': 'qa'}

    keys = {'owner': {'required': True, 'default': '$user'}}
    manager.tags.set_policy('owners', {'mode': 'enforce', 'keys': keys})
    project.create_volume()
    user.follow('Compliance')
    user.field('Type').select_option('instance')
    user.follow('Repair All')
    creator = project.sdk.config.config['auth']['username']
    user.sees('2 resources will change', f'owner: no tag → {creator}')
    user.picture('repair-preview')
    user.follow('Apply')
    project.tags.update('instance', db, {'owner': 'dba'})
    user.follow('Undo')
    user.sees("'owner' of the server 'db'", creator)
    user.picture('undo-conflict')
    user.follow('Undo the Rest')
    assert project.tags.get('instance', web) == {'env': 'prod'}

    user.go(PANEL + '?resource_type=instance')
    user.follow('Edit All Matching')
    user.field('Action').select_option('remove')
    user.field('Key').fill('env')
    user.field('Value').fill('qa')
    user.follow('Preview')
    user.sees('1 resource will change', 'env: qa → no tag')
