import pytest
from oslo_context import context

from nova_tags.model import errors
from nova_tags.model.records import ResourceKey
from nova_tags.model.rules import Edit
from nova_tags.service.enforcement import WriteContext
from nova_tags.store.resources import ResourceStore

USER = WriteContext(context.RequestContext(), 'native')
HEAT = WriteContext(context.RequestContext(), 'native', may_write_reserved=lambda: True)


@pytest.fixture
def resource_keys(things):
    return sorted(ResourceKey('mine', 'thing', things.add()) for _ in range(2))


def setting(tags):
    return lambda *_: Edit(tags)


def test_a_plan_sees_the_tags_that_are_there(writer, resource_keys):
    writer.write(USER, resource_keys[:1], setting({'n': 'a'}))
    changes, _ = writer.write(
        USER,
        resource_keys,
        lambda validator, resource_key, held: Edit({'n': held.get('n', '') + 'b'}),
    )
    assert [each.after for each in changes] == [{'n': 'ab'}, {'n': 'b'}]


@pytest.mark.parametrize('way', ['write', 'preview'])
@pytest.mark.parametrize(
    ('tags', 'error'),
    [({'AWS:k': ''}, errors.ReservedKey), ({'one more': ''}, errors.TooManyTags)],
)
def test_a_refusal_changes_and_announces_nothing(
    writer, store, announced, resource_keys, way, tags, error
):
    writer.write(
        USER, resource_keys[1:], setting(dict.fromkeys(map(str, range(50)), ''))
    )
    before = store.tags_of(resource_keys), list(announced)
    with pytest.raises(error):
        getattr(writer, way)(USER, resource_keys, setting(tags))
    assert (store.tags_of(resource_keys), announced) == before


def test_a_preview_tells_what_a_write_does(writer, store, resource_keys):
    foreseen = writer.preview(USER, resource_keys, setting({'k': 'v'}))
    assert not any(store.tags_of(resource_keys).values())
    assert (
        writer.write(USER, resource_keys, setting({'k': 'v'})).changes
        == foreseen.changes
    )


def test_only_real_changes_are_announced(writer, announced, things, resource_keys):
    writer.write(USER, resource_keys[:1], setting({'k': 'v'}))
    announced.clear()
    writer.write(USER, resource_keys, setting({'k': 'v'}))
    assert announced == [
        (
            things.ec2_id(resource_keys[1].resource_id),
            (resource_keys[1], {}, {'k': 'v'}),
        )
    ]


def test_purging_takes_reserved_tags_too(writer, store, resource_keys, tag_database):
    writer.write(HEAT, resource_keys, setting({'aws:k': '', 'k': ''}))
    writer.purge(USER.context, resource_keys[:1])
    assert list(map(len, store.tags_of(resource_keys).values())) == [0, 2]
    recorded = ResourceStore(tag_database)
    recorded.remove(resource_keys[:1])
    assert [list(batch) for batch in recorded.batches(10)] == [resource_keys[1:]]


def test_a_probe_stores_and_announces_nothing(
    writer, store, announced, things, tag_database
):
    writer.probe(USER, 'mine', 'thing', {'k': 'v'})
    assert list(store.scan(None, ['thing'], None, [], None, 10)) == [{}]
    assert (list(ResourceStore(tag_database).batches(10)), announced) == ([], [])
