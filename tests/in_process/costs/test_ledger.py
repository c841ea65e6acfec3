"""The job "meter", and the usage that its ledger gives."""

import collections
import datetime
import random

import pytest

from nova_tags.model import errors, meters, times
from nova_tags.model.meters import GIB, Size
from nova_tags.model.server_periods import Event, Flavor, Resize
from tests.support.clock import HOUR
from tests.support.fake_providers import FakeProvider

SIZES = {
    number: Size(2**number, 1024, 10, variant=f'f{number}') for number in (1, 2, 3, 4)
}


def amounts(user, start, meter='volume_gb_hours', end=None, **options):
    rows = user.tags.usage('team', start, end, **options).rows
    return {row.value: row.amounts[meter] for row in rows if row.amounts[meter]}


def volume(user, gigabytes=1, **tags):
    return user.create_metered('volume', Size(stored_bytes=gigabytes * GIB), tags)


@pytest.mark.parametrize(
    'meter',
    [m for m in meters.METERS.values() if m.type_name != 'instance'],
    ids=lambda m: m.name,
)
def test_each_type_counts_from_its_creation_to_the_run_that_misses_it(
    cloud, clock, project, stranger, meter
):
    start = clock.now
    made = project.create_metered(
        meter.type_name, Size(stored_bytes=GIB), {'team': 'a'}
    )
    clock.advance(hours=2)
    cloud.run_jobs('meter')
    project.delete(meter.type_name, made)
    clock.advance(hours=1)
    assert 'Would record changes of 1 ' in cloud.run_jobs('meter', dry_run=True)
    cloud.run_jobs('purge', 'meter')
    clock.advance(hours=5)
    assert 'changes of 0 ' in cloud.run_jobs('meter')
    assert amounts(project, start, meter.name) == {'a': 3}
    assert project.tags.usage('team', start).warnings == []
    assert stranger.tags.usage('team', start).rows == []


def test_a_failed_or_partial_listing_ends_nothing(cloud, clock, project, monkeypatch):
    start = clock.now
    volume(project)
    cloud.run_jobs('meter')

    def broken(self, admin):
        if self.name == 'volume':
            raise errors.Unavailable('Cinder')
        return []

    with monkeypatch.context() as patch:
        for listing, succeeds in [(broken, False), (lambda *_: [], True)]:
            patch.setattr(FakeProvider, 'list_sizes', listing)
            clock.advance(hours=1)
            cloud.run_jobs('meter', succeeds=succeeds)
    clock.advance(hours=1)
    cloud.run_jobs('meter')
    assert amounts(project, start) == {None: 3}


@pytest.mark.parametrize('settings', [{}])
def test_what_the_ledger_does_not_cover_is_told(cloud, clock, project):
    start = clock.now
    volume(project, team='kept')
    deleted = volume(project, team='deleted')
    project.create_metered('instance', SIZES[1])
    clock.advance(hours=1)
    cloud.run_jobs('meter')
    (before,) = project.tags.usage('team', start - HOUR).warnings
    assert 'from 2027-02-28 23:00 to 2027-03-01 00:00 UTC' in before
    assert 'volume snapshot' in before
    project.delete('volume', deleted)
    clock.advance(hours=9)
    assert amounts(project, start) == {'kept': 1, 'deleted': 1}
    assert amounts(project, start, 'instance_hours') == {None: 10}
    cloud.run_jobs('meter')
    assert amounts(project, start) == {'kept': 10, 'deleted': 1}
    (outage,) = project.tags.usage('team', start).warnings
    assert 'from 2027-03-01 01:00 to 2027-03-01 10:00 UTC' in outage


def test_a_server_that_is_purged_unseen_leaves_a_gap(cloud, clock, project):
    start, server = clock.now, project.create_metered('instance', SIZES[1])
    clock.advance(hours=1)
    cloud.run_jobs('meter')
    del cloud.server_records.servers[server]
    clock.advance(minutes=5)
    cloud.run_jobs('meter')
    clock.advance(hours=1)
    assert amounts(project, start, 'instance_hours') == {None: 1}
    (warning,) = project.tags.usage('team', start).warnings
    assert 'that Nova has purged' in warning
    assert 'volume' not in warning


def test_a_size_that_nothing_records_is_told_only_to_its_project(
    cloud, clock, project, stranger
):
    start, server = clock.now, project.create_metered('instance', SIZES[1])
    now = clock.advance(hours=1)
    cloud.server_records.change(server, resizes=[Resize(now, now, 'confirmed', 99, 1)])
    cloud.run_jobs('meter')
    (warning,) = project.tags.usage('team', start).warnings
    assert f'{server} was resized from a flavor that is deleted' in warning
    assert stranger.tags.usage('team', start).warnings == []


def test_restating_never_untags_an_hour(cloud, clock, project):
    start, made = clock.now, volume(project)
    cloud.run_jobs('meter')
    for value in ('red', 'blue', None):
        clock.advance(hours=1)
        project.tags.update('volume', made, {'team': value})
    clock.advance(hours=1)
    assert amounts(project, start) == {'blue': 1, 'red': 1, None: 2}
    assert amounts(project, start, restate=True) == {'blue': 4}


class _World:
    """Changes resources as Nova and Cinder would, and counts their use hour by hour."""

    def __init__(self, cloud, clock, seed):
        self.cloud, self.clock, self.random = cloud, clock, random.Random(seed)
        self.users = [cloud.new_member(), cloud.new_member()]
        self.nova = cloud.server_records
        self.nova.existing_flavors = [
            Flavor(number, clock.now, size) for number, size in SIZES.items()
        ]
        cloud.run_jobs('meter')
        self.live = {}
        self.used = collections.Counter()

    def step(self):
        choice = self.random.choice
        if len(self.live) < 4:
            self.create(choice(self.users), choice(['instance', 'volume']))
        made = choice(list(self.live))
        is_server = self.live[made]['type'] == 'instance'
        changes = (
            [self.resize, self.resize, self.power]
            if is_server
            else [self.extend, self.transfer]
        )
        choice([*changes, *changes, self.retag, self.retag, self.delete])(
            made, self.live[made]
        )
        # A volume's change is exact only if the job sees it at once.
        if not is_server or self.random.random() < 0.2:
            self.cloud.run_jobs('meter')
        hours = choice([1, 5, 200])
        for state in self.live.values():
            amount = state['amount'] * hours
            key = state['user'].project_id, state['team']
            if state['type'] == 'instance':
                self.used[*key, 'vcpu_hours'] += amount
                self.used[*key, 'cost'] += amount / 4 if state['is_stopped'] else amount
            else:
                self.used[*key, 'volume_gb_hours'] += amount
        self.clock.advance(hours=hours)

    def create(self, user, type_name):
        size = SIZES[1] if type_name == 'instance' else Size(stored_bytes=2 * GIB)
        state = {
            'type': type_name,
            'user': user,
            'team': None,
            'amount': 2,
            'is_stopped': False,
        }
        self.live[user.create_metered(type_name, size)] = state
        state['created_at'] = self.clock.now
        if type_name == 'volume':
            self.cloud.run_jobs('meter')

    def retag(self, made, state):
        state['team'] = self.random.choice(['red', 'blue', None])
        state['user'].tags.update(state['type'], made, {'team': state['team']})

    def resize(self, made, state):
        server, now = self.nova.servers[made], self.clock.now
        *earlier, last = server.resizes or [None]
        flavor_id, events = server.flavor_id, list(server.events)
        if last and last.status == 'finished':
            status, is_undone = self.random.choice(
                [
                    ('confirmed', False),
                    ('error', False),
                    ('reverted', True),
                    ('error', True),
                ]
            )
            flavor_id = last.old_flavor_id if is_undone else flavor_id
            resizes = [*earlier, last._replace(status=status, updated_at=now)]
        else:
            wanted = self.random.choice(
                [number for number in SIZES if number != flavor_id]
            )
            status = self.random.choice(['finished', 'finished', 'error'])
            resizes = [*server.resizes, Resize(now, now, status, flavor_id, wanted)]
            if status == 'finished':
                flavor_id = wanted
                events.append(Event(now, 'compute_finish_resize'))
        self.nova.change(
            made,
            resizes=resizes,
            events=events,
            flavor_id=flavor_id,
            size=SIZES[flavor_id],
        )
        state['amount'] = SIZES[flavor_id].vcpus
        # Nova forgets the flavors, which the ledger has.
        self.nova.existing_flavors = []

    def power(self, made, state):
        state['is_stopped'] = not state['is_stopped']
        name, vm_state = (
            ('stop', 'stopped') if state['is_stopped'] else ('start', 'active')
        )
        events = [
            *self.nova.servers[made].events,
            Event(self.clock.now, f'compute_{name}_instance'),
        ]
        self.nova.change(made, events=events, vm_state=vm_state)

    def extend(self, made, state):
        state['amount'] += 1
        size = Size(stored_bytes=state['amount'] * GIB)
        self.cloud.providers['volume'].sizes[made] = (state['created_at'], size)

    def transfer(self, made, state):
        state['user'].tags.clear('volume', made)
        (state['user'],) = set(self.users) - {state['user']}
        state['team'] = None
        existing = self.cloud.providers['volume'].existing
        existing[made] = existing[made]._replace(owner=state['user'].project_id)

    def delete(self, made, state):
        state['user'].delete(state['type'], made)
        if self.live.pop(made)['type'] == 'instance':
            self.nova.change(made, ended_at=self.clock.now)


@pytest.mark.parametrize('seed', range(4))
def test_random_lives_add_up_as_in_a_simple_model(cloud, clock, seed):
    start, world = clock.now, _World(cloud, clock, seed)
    for _ in range(40):
        world.step()
    assert clock.now - start > datetime.timedelta(days=40)

    def measured(*periods):
        found = collections.Counter()
        rates = {'vcpu_hours': 1, 'stopped_factor': 0.25}
        for period in periods:
            for row in cloud.admin.tags.usage(
                'team', *period, all_projects=True, rates=rates
            ).rows:
                found[row.project_id, row.value, 'cost'] += row.cost
                for name in ('vcpu_hours', 'volume_gb_hours'):
                    found[row.project_id, row.value, name] += row.amounts[name]
        return +found

    assert measured((start, None)) == world.used
    # Then from the ledger alone, and month by month.
    cloud.run_jobs('meter', 'purge')
    ended = world.nova.servers.keys() - world.nova.live_ids()
    for server in ended:
        del world.nova.servers[server]
    assert (
        measured((start, times.month_end(start)), (times.month_end(start), None))
        == world.used
    )


def test_servers_that_come_with_a_cell_are_found(cloud, clock, project):
    start, server = clock.now, project.create_metered('instance', SIZES[1])
    record = cloud.server_records.servers.pop(server)
    clock.advance(hours=5)
    cloud.run_jobs('meter')
    cloud.server_records.servers[server] = record
    cloud.run_jobs('meter')
    assert amounts(project, start, 'instance_hours') == {None: 5}


@pytest.mark.parametrize('start', ['0001-01-01', '9999-12-31'])
def test_far_dates_are_no_error(project, start):
    assert project.tags.usage('team', times.parse(start, 'start')).rows == []
