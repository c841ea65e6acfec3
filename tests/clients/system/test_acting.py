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


def test_custodian_keeps_seven_snapshots_and_never_deletes_the_last(
    sandbox, project, custodian
):
    cinder = project.sdk.block_storage
    daily, retired = project.create_volume(), project.create_volume()
    project.tags.update('volume', daily, {'backup': 'daily', 'cost-center': 'closed'})
    *earlier, last = (project.create_snapshot(v) for v in [*[daily] * 8, retired])
    by_hand = project.create_snapshot(daily)
    for day, each in enumerate([by_hand, *earlier, last], 10):
        long_ago = {'created_at': f'2020-01-{day} 00:00:00.000000'}
        faults.change_row(sandbox, 'cinder', 'snapshots', {'id': each}, **long_ago)
    marked = [('snapshot', each) for each in [*earlier, last]]
    project.tags.change(marked, {'custodian_snapshot': ''})
    keys = {'cost-center': {'values': ['open']}}
    project.colleague('manager').tags.set_policy('p', {'mode': 'enforce', 'keys': keys})

    def settled():
        found = list(cinder.snapshots())
        is_settled = all(each.status == 'available' for each in found)
        return is_settled and {each.id for each in found}

    custodian('backup.yml')

    left = wait_for(settled)
    (new,) = left - {*earlier, last, by_hand}
    # The new one counts among the seven only if it was complete in time.
    assert left - {new, earlier[1]} == {*earlier[2:], last, by_hand}
    assert project.tags.get('snapshot', new) == {
        'backup': 'daily',
        'cost-center': 'closed',
        'custodian_snapshot': '',
    }
    assert [v.resource_id for v in project.tags.compliance('snapshot')] == [new]


def test_ansible_stops_snapshots_and_starts(project, shell):
    volume = project.create_volume()
    both = [project.create_server(), project.create_server_on(volume)]
    project.tags.change([('instance', each) for each in both], {'backup': 'cold'})
    project.cloud.admin.sdk.compute.reset_server_state(both[0], 'error')

    playbook = support.RECIPES / 'ansible' / 'cold_backup.yml'
    result = shell.run(support.PYPI_CLIENTS / 'ansible-playbook', playbook)

    assert 'took too long' not in result.stderr
    for each in both:
        assert project.server_actions(each)[-2:] == ['stop', 'start']
        assert project.server(each)['status'] == 'ACTIVE'
    (snapshot,) = project.sdk.block_storage.snapshots()
    assert (snapshot.volume_id, snapshot.status) == (volume, 'available')
    assert project.tags.get('snapshot', snapshot.id) == {'backup': 'cold'}
