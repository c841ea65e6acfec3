"""The recipes that act by tag, checked in Nova and Cinder."""

import datetime

from tests.clients import support
from tests.support import faults
from tests.support.cloud import wait_for


def test_custodian_stops_and_starts_on_a_schedule(project, custodian):
    both = [project.create_server(), project.create_server_on(project.create_volume())]
    bystander = project.create_server()

    def schedule(due, other):
        hour = datetime.datetime.now(datetime.UTC).hour
        now, soon, far = ((hour + ahead) % 24 for ahead in (0, 1, 12))
        value = f'{due}=[(M-U,{now}),(M-U,{soon})];{other}=(M-U,{far});tz=utc'
        project.tags.change([('instance', s) for s in both], {'maid_offhours': value})

    for due, other, status in [('off', 'on', 'SHUTOFF'), ('on', 'off', 'ACTIVE')]:
        schedule(due, other)
        custodian('offhours.yml')
        for each in both:
            project.wait_for_server(each, status)

    assert [project.server_actions(each) for each in both] == [['stop', 'start']] * 2
    assert project.server_actions(bystander) == []


def test_custodian_marks_then_terminates(project, custodian):
    due, not_yet, kept = (
        project.create_server({'env': env}) for env in ('scratch', 'scratch', 'prod')
    )
    custodian('expire.yml')
    marks = {tag.resource_id: tag.value for tag in project.tags.list(key='maid_status')}
    assert marks.keys() == {due, not_yet}

    a_week_on = marks[due].partition('@')[0] + '@2020/01/01'
    project.tags.update('instance', due, {'maid_status': a_week_on})
    custodian('expire.yml')

    wait_for(lambda: not project.server(due))
    assert project.server_actions(not_yet) == project.server_actions(kept) == []


def test_custodian_takes_snapshots_and_deletes_its_old_ones(
    sandbox, project, custodian
):
    cinder = project.sdk.block_storage
    daily, other = project.create_volume(), project.create_volume()
    project.tags.update('volume', daily, {'backup': 'daily'})
    by_hand = project.create_snapshot(other)

    def settled():
        found = list(cinder.snapshots())
        is_settled = all(each.status == 'available' for each in found)
        return is_settled and {each.id: each.volume_id for each in found}

    custodian('backup.yml')
    (first,) = wait_for(settled).keys() - {by_hand}
    assert project.tags.get('snapshot', first) == {
        'backup': 'daily',
        'custodian_snapshot': '',
    }

    long_ago = {'created_at': '2020-01-01 00:00:00.000000'}
    for each in (first, by_hand):
        faults.change_row(sandbox, 'cinder', 'snapshots', {'id': each}, **long_ago)
    custodian('backup.yml')

    left = wait_for(settled)
    assert first not in left
    assert sorted(left.values()) == sorted([daily, other])


def test_ansible_stops_snapshots_and_starts(project, shell):
    volume = project.create_volume()
    both = [project.create_server(), project.create_server_on(volume)]
    project.tags.change([('instance', each) for each in both], {'backup': 'cold'})

    playbook = support.RECIPES / 'ansible' / 'cold_backup.yml'
    result = shell.run(support.PYPI_CLIENTS / 'ansible-playbook', playbook)

    assert 'took too long' not in result.stderr
    for each in both:
        assert project.server_actions(each) == ['stop', 'start']
        assert project.server(each)['status'] == 'ACTIVE'
    (snapshot,) = project.sdk.block_storage.snapshots()
    assert (snapshot.volume_id, snapshot.status) == (volume, 'available')
    assert project.tags.get('snapshot', snapshot.id) == {'backup': 'cold'}
