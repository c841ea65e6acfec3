"""Launches in process. tests/system has them on MariaDB, with a killed worker."""

import dataclasses
import datetime
import types
import uuid

import pytest

from nova_tags.backends import new_servers
from nova_tags.model import errors, times
from nova_tags.model.records import ResourceKey
from nova_tags.model.rules import Option
from nova_tags.service.launch_admission import LaunchAdmission
from nova_tags.service.launches import Accepted, Launches, Recorded
from nova_tags.spool import Spool
from nova_tags.store.history import HistoryStore
from nova_tags.store.history_search import Query
from nova_tags.store.launches import LaunchStore

ACCEPTED = Accepted('the first', None, 1)
POLICY = {'mode': 'enforce', 'keys': {'team': {'required': True, 'values': ['blue']}}}


@pytest.fixture
def bound():
    return types.SimpleNamespace(
        may_be_bound=lambda project_id, type_name: project_id == 'mine',
        database_is_down=False,
    )


@pytest.fixture
def admit(nova_conf, access, policy_store, bound, writer, caller):
    admission = LaunchAdmission(nova_conf(), access, policy_store, bound, writer)
    return lambda *strings, who=None, asked=(): admission.admit(
        who or caller(user_id='ann'), dict(asked), strings, 'web'
    )


@pytest.fixture
def new_worker(tag_database, store, writer, bound, tmp_path):
    spool = Spool(tmp_path / 'spool')
    return lambda: Launches(LaunchStore(tag_database), spool, store, writer, bound)


@pytest.fixture
def launches(new_worker):
    return new_worker()


@pytest.fixture
def server(store, monkeypatch):
    made = types.SimpleNamespace(uuid=str(uuid.uuid4()), display_name='web')
    made.resource_key = ResourceKey('mine', 'instance', made.uuid)
    made.tags = lambda: store.tags_of([made.resource_key])[made.resource_key]
    monkeypatch.setattr(new_servers, 'by_request', lambda launch: [made])
    monkeypatch.setattr(new_servers, 'by_answer', lambda *_: [made])
    return made


@pytest.fixture
def later(monkeypatch):
    def move(**duration):
        moment = times.now() + datetime.timedelta(**duration)
        monkeypatch.setattr(times, 'now', lambda: moment)

    return move


def execute(db, statement):
    with db.transaction() as connection:
        connection.exec_driver_sql(statement)


def test_a_launch_that_is_left_behind_is_finished_once_in_its_users_name(
    admit, launches, server, later, tag_database, store
):
    admission = admit('team=blue', 'env=prod')
    assert launches.record(admission) is Recorded.IN_DATABASE
    launches.finish_pending()
    assert server.tags() == {}

    origin = admission.launch.origin
    store.update([server.resource_key], lambda *_: {'env': 'by hand'}, type(origin)())
    later(seconds=10)
    launches.finish_pending()
    assert server.tags() == {'team': 'blue', 'env': 'by hand'}
    record, _ = HistoryStore(tag_database).search(Query('mine'))
    assert (record.origin, origin.user_id) == (origin._replace(is_creation=True), 'ann')

    store.update([server.resource_key], lambda *_: {}, origin)
    later(seconds=10)
    launches.finish_pending()
    assert server.tags() == {}

    # A request that was only slow writes its tags itself, to all of its servers.
    launches.finish(admission, ACCEPTED)
    assert server.tags() == {'team': 'blue', 'env': 'prod'}


def test_a_record_with_no_server_is_kept_for_a_day(
    admit, launches, later, tag_database, monkeypatch
):
    for search in ('by_request', 'unscheduled'):
        monkeypatch.setattr(new_servers, search, lambda launch: [])
    launches.record(admit('team=blue'))
    for count in (1, 0):
        later(hours=13)
        launches.finish_pending()
        assert len(LaunchStore(tag_database).requested_before(times.now())) == count


@pytest.mark.parametrize('held', [{}, {'team': 'of another launch'}])
def test_an_unscheduled_server_is_the_launchs_only_if_it_has_no_tags(
    admit, launches, server, later, store, monkeypatch, held
):
    monkeypatch.setattr(new_servers, 'by_request', lambda launch: [])
    monkeypatch.setattr(new_servers, 'unscheduled', lambda launch: [server])
    admission = admit('env=prod')
    launches.record(admission)
    store.update([server.resource_key], lambda *_: held, admission.launch.origin)
    later(seconds=10)
    launches.finish_pending()
    assert server.tags() == (held or {'env': 'prod'})


@pytest.mark.parametrize('strings', [[], ['team=red', 'env=prod']])
def test_a_policy_that_comes_during_a_launch_refuses_it(
    admit, launches, server, later, policies, caller, strings
):
    admission = admit(*strings)
    launches.record(admission)
    policies.set(caller('manager'), 'p', POLICY)
    with pytest.raises(errors.PolicyViolation, match="'p'"):
        launches.finish(admission, ACCEPTED)

    # A server that has to stay gets the tags that the policy allows.
    later(seconds=10)
    launches.finish_pending()
    assert server.tags() == ({'env': 'prod'} if strings else {})


def test_who_launches_while_the_policies_cannot_be_read(admit, tag_database, caller):
    execute(tag_database, 'DROP TABLE ec2_tags_policies')
    free, heat = caller(project='free'), caller(service_roles=['service'])
    for arguments in [{}, {'who': free, 'asked': {'k': 'v'}}]:
        with pytest.raises(errors.Unavailable):
            admit('team=blue', **arguments)
    for who in (free, dataclasses.replace(heat, options=[Option.REPORT])):
        assert not admit('team=blue', who=who).needs_tags


def test_tags_that_cannot_be_stored_refuse_only_a_bound_project(
    admit, new_worker, launches, server, later, policies, caller, tag_database
):
    execute(tag_database, 'ALTER TABLE ec2_tags_launches RENAME TO away')
    free = admit('team=blue')
    assert launches.record(free) is Recorded.IN_SPOOL
    refused_by_nova = admit('env=never')
    launches.discard(refused_by_nova.launch, launches.record(refused_by_nova))
    policies.set(caller('manager'), 'p', POLICY)
    with pytest.raises(errors.Unavailable):
        launches.record(admit('team=blue'))

    later(seconds=10)
    with pytest.raises(errors.Unavailable):
        launches.finish_pending()
    execute(tag_database, 'ALTER TABLE away RENAME TO ec2_tags_launches')
    new_worker().finish_pending()
    assert server.tags() == {'team': 'blue'}


@pytest.fixture
def batch_of_two(monkeypatch):
    """The answers that a lagging database gives for a batch, in turn."""
    answers = []
    monkeypatch.setattr(new_servers, '_of_reservation', lambda *_: answers.pop(0))
    monkeypatch.setattr(new_servers, '_count_in_batch_of', lambda uuid: 2)
    monkeypatch.setattr(new_servers.by_answer.retry, 'sleep', lambda seconds: None)
    return answers


@pytest.mark.parametrize('count', [2, None])
def test_a_short_list_is_never_taken_for_the_whole_batch(admit, batch_of_two, count):
    launch = admit('team=blue').launch
    first, second = (types.SimpleNamespace(uuid=name) for name in 'ab')
    batch_of_two += [[], [first], [first, second]]
    assert new_servers.by_answer(launch, 'a', None, count) == [first, second]
    batch_of_two += [[first]] * 6
    with pytest.raises(errors.Unavailable):
        new_servers.by_answer(launch, 'a', None, count)
