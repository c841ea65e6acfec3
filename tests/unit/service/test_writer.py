import pytest
from oslo_context import context

from nova_tags.model import errors
from nova_tags.model.records import Holder
from nova_tags.model.rules import Edit
from nova_tags.service.judge import Author

USER = Author(context.RequestContext(), 'native')
HEAT = Author(context.RequestContext(), 'native', may_write_reserved=lambda: True)


@pytest.fixture
def holders(things):
    return sorted(Holder('mine', 'thing', things.add()) for _ in range(2))


def setting(tags):
    return lambda *_: Edit(tags)


def test_a_plan_sees_the_tags_that_are_there(writer, holders):
    writer.write(USER, holders[:1], setting({'n': 'a'}))
    changes, _ = writer.write(
        USER, holders, lambda judge, holder, held: Edit({'n': held.get('n', '') + 'b'})
    )
    assert [each.after for each in changes] == [{'n': 'ab'}, {'n': 'b'}]


@pytest.mark.parametrize('way', ['write', 'preview'])
@pytest.mark.parametrize(
    ('tags', 'error'),
    [({'AWS:k': ''}, errors.ReservedKey), ({'one more': ''}, errors.TooManyTags)],
)
def test_a_refusal_changes_and_announces_nothing(
    writer, store, announced, holders, way, tags, error
):
    writer.write(USER, holders[1:], setting(dict.fromkeys(map(str, range(50)), '')))
    before = store.tags_of(holders), list(announced)
    with pytest.raises(error):
        getattr(writer, way)(USER, holders, setting(tags))
    assert (store.tags_of(holders), announced) == before


def test_a_preview_tells_what_a_write_does(writer, store, holders):
    foreseen = writer.preview(USER, holders, setting({'k': 'v'}))
    assert not any(store.tags_of(holders).values())
    assert writer.write(USER, holders, setting({'k': 'v'})).changes == foreseen.changes


def test_only_real_changes_are_announced(writer, announced, things, holders):
    writer.write(USER, holders[:1], setting({'k': 'v'}))
    announced.clear()
    writer.write(USER, holders, setting({'k': 'v'}))
    assert announced == [
        (things.ec2_id(holders[1].resource_id), (holders[1], {}, {'k': 'v'}))
    ]


def test_forgetting_takes_reserved_tags_too(writer, store, holders):
    writer.write(HEAT, holders, setting({'aws:k': '', 'k': ''}))
    writer.forget(USER.context, holders[:1])
    assert list(map(len, store.tags_of(holders).values())) == [0, 2]
    assert [list(batch) for batch in writer.holders(10)] == [holders[1:]]


def test_a_probe_stores_and_announces_nothing(writer, store, announced, things):
    writer.probe(USER, 'mine', 'thing', {'k': 'v'})
    assert list(store.scan(None, ['thing'], None, [], None, 10)) == [[]]
    assert (list(writer.holders(10)), announced) == ([], [])
