import collections
import datetime
import itertools

import hypothesis
import pytest
import sqlalchemy as sa
from hypothesis import strategies as st
from oslo_db import exception as db_exception

from nova_tags.model import errors, ledger, times, usage
from nova_tags.model.meters import Size
from nova_tags.model.records import ResourceKey
from nova_tags.model.rules import Edit
from nova_tags.providers import lookup
from nova_tags.store.history import HistoryStore
from nova_tags.store.history_search import Query

HOUR = datetime.timedelta(hours=1)


class Clock:
    moment = datetime.datetime(2027, 1, 1, tzinfo=datetime.UTC)


@pytest.fixture
def clock(monkeypatch):
    made = Clock()
    monkeypatch.setattr(times, 'now', lambda: made.moment)
    return made


def references(*texts):
    return lookup.references([(text, None) for text in texts])


_writes = st.dictionaries(st.sampled_from('ab'), st.sampled_from([None, '', 'x', 'y']))


@hypothesis.settings(
    max_examples=40,
    suppress_health_check=[hypothesis.HealthCheck.function_scoped_fixture],
)
@hypothesis.given(
    steps=st.lists(_writes | st.integers(0, 9), min_size=1, max_size=10),
    kept_from=st.integers(0, 10),
)
def test_the_past_is_as_a_simple_model_has_it(
    tags, history, undo, tag_database, things, caller, clock, steps, kept_from
):
    """Each hour, one request writes, or undoes the request of an earlier hour."""
    uuid, first = things.add(), clock.moment
    states, requests = [{}], []
    for step in steps:
        who, held = caller(), states[-1]
        if isinstance(step, dict):
            tags.change(who, references(uuid), Edit.of(step))
        else:
            target = step % len(states)
            before, after = [*states, held][target : target + 2]
            step = {k: before.get(k) for k in 'ab' if before.get(k) != after.get(k)}
            if not step or any(held.get(key) != after.get(key) for key in step):
                with pytest.raises(errors.Conflict if step else errors.NotFound):
                    undo(who, [*requests, 'req-none'][target])
                step = {}
            else:
                records = undo(who, requests[target]).records
                assert {each.key: each.after for each in records} == step
        states.append({k: v for k, v in (held | step).items() if v is not None})
        requests.append(who.context.request_id)
        clock.moment += HOUR

    kept_from = min(kept_from, len(steps) - 1)
    start = first + kept_from * HOUR
    sum(history.trim(start, 2, dry_run=False))
    del things.existing[uuid]
    for hour, state in list(enumerate(states[1:]))[kept_from:]:
        if any(states[kept_from:]):
            assert (
                history.tags_at(
                    caller(), lookup.reference(uuid, things), first + hour * HOUR
                )[1]
                == state
            )

    query = Query('mine', uuid_prefixes=[uuid], since=start)
    records = [
        r for r in sorted(HistoryStore(tag_database).search(query)) if r.key == 'a'
    ]
    period = ledger.Period(
        ResourceKey('mine', 'thing', uuid), start, clock.moment, Size()
    )
    hours = collections.Counter()
    for part, held in usage.split([period], states[-1], records, restate=False):
        hours[held.get('a')] += part.duration / HOUR
    assert hours == collections.Counter(
        state.get('a') for state in states[kept_from + 1 :]
    )


def test_tags_with_no_record_were_held_all_along(
    tags, history, things, caller, clock, tag_database
):
    thing = references(things.add())
    tags.change(caller(), thing, Edit({'old': '1', 'same': '1'}))
    with tag_database.transaction() as connection:
        connection.exec_driver_sql('DELETE FROM ec2_tags_history')
    tags.change(caller(), thing, Edit({'old': '2', 'new': '2'}))
    _, then = history.tags_at(caller(), *thing, clock.moment - 9999 * HOUR)
    assert then == {'old': '1', 'same': '1'}


def test_a_trim_leaves_no_half_of_a_command_and_no_wrong_answer(
    tags, history, undo, things, caller, clock
):
    thing = references(things.add())
    for key, command in [('a', None), ('b', 'req-bulk'), ('c', 'req-bulk')]:
        clock.moment += HOUR
        tags.change(caller(global_request_id=command), thing, Edit({key: ''}))
    assert [sum(history.trim(clock.moment, 1, dry)) for dry in (True, False)] == [1, 1]
    with pytest.raises(errors.Trimmed):
        history.tags_at(caller(), *thing, clock.moment - HOUR)
    undo(caller(), 'req-bulk')
    assert tags.show(caller(), *thing)[1] == {'a': ''}


def test_an_undo_keeps_a_change_made_in_the_midst_of_a_command(
    tags, undo, things, caller
):
    thing = references(things.add())
    for value, command in zip('123', itertools.cycle(['req-bulk', None])):
        tags.change(caller(global_request_id=command), thing, Edit({'k': value}))
    with pytest.raises(errors.Conflict, match="'k' of the thing"):
        undo(caller(), 'req-bulk')


def test_a_purge_does_not_change_a_restated_bill(
    tags, writer, things, caller, clock, tag_database
):
    uuid, start = things.add(), clock.moment
    tags.change(caller(), references(uuid), Edit({'team': 'red'}))
    clock.moment += 2 * HOUR
    writer.purge(caller().context, [ResourceKey('mine', 'thing', uuid)])
    records = sorted(HistoryStore(tag_database).search(Query('mine')))
    # The ledger may see a resource's end only after its tags are purged.
    period = ledger.Period(records[0].resource_key, start, start + 3 * HOUR, Size())
    for restate in (False, True):
        assert list(usage.split([period], {}, records, restate)) == [
            (period, {'team': 'red'})
        ]


def test_an_undo_that_committed_reads_nothing_more(
    tags, undo, store, tag_database, things, caller, monkeypatch
):
    who, thing, update = caller(), references(things.add()), store.update
    tags.change(who, thing, Edit({'k': 'v'}))

    def update_and_go_down(*arguments):
        result = update(*arguments)
        monkeypatch.setattr(tag_database, 'transaction', pytest.fail)
        return result

    monkeypatch.setattr(store, 'update', update_and_go_down)
    (record,) = undo(caller(), who.context.request_id).records
    assert (record.key, record.before, record.after) == ('k', 'v', None)


def test_an_undo_whose_commit_gets_no_answer_is_not_for_repeating(
    tags, undo, tag_database, things, caller
):
    who, has_written = caller(), []
    tags.change(who, references(things.add()), Edit({'k': 'v'}))

    @sa.event.listens_for(tag_database.engine, 'before_cursor_execute')
    def note_write(connection, cursor, statement, *_):
        has_written.append(statement.startswith('INSERT'))

    @sa.event.listens_for(tag_database.engine, 'commit')
    def lose_connection(connection):
        if any(has_written):
            raise db_exception.DBConnectionError

    with pytest.raises(errors.PartlyDone, match='did not confirm'):
        undo(caller(), who.context.request_id)
