import contextlib
import uuid
from concurrent import futures

import pytest
from alembic import autogenerate, migration
from hypothesis import given
from hypothesis import strategies as st

import db_migrations
from nova_tags.model import errors, filters, rules
from nova_tags.model.history import Origin
from nova_tags.model.records import ResourceKey, flatten
from nova_tags.store import schema
from nova_tags.store.tags import TagStore

AWKWARD = [
    'env',
    'Env',
    'env ',
    'énv',
    'e\u0301nv',
    '😀',
    '😁',
    'ß',
    'ss',
    '%',
    '_',
    '!',
    '\\',
]


@pytest.fixture(scope='module')
def store(db):
    return TagStore(db)


def resource_keys(count):
    project = uuid.uuid4().hex
    return sorted(
        ResourceKey(project, 'instance', str(uuid.uuid4())) for _ in range(count)
    )


def write(store, targets, tags):
    edit = rules.Edit(tags)
    return store.update(targets, lambda _, held: edit.apply(held, 'it'), Origin())[0]


def conditions(*given):
    return [filters.tag_condition(filters.Filter(*each)) for each in given]


def scan(store, project, *given, after=None, batch_size=100):
    batches = store.scan(
        project, ['instance'], None, conditions(*given), after, batch_size
    )
    return [tag for batch in batches for tag in flatten(batch.items())]


def test_migrations_make_the_schema_and_can_be_run_again(db):
    db.migrate()
    with db.engine.connect() as connection:
        context = migration.MigrationContext.configure(
            connection, opts={'version_table': db_migrations.VERSION_TABLE}
        )
        assert autogenerate.compare_metadata(context, schema.metadata) == []


def test_texts_that_look_alike_stay_apart_and_sort_by_code_point(store):
    (resource_key,) = resource_keys(1)
    write(store, [resource_key], {text: text for text in AWKWARD})
    project = resource_key.project_id
    assert [tag.key for tag in scan(store, project, batch_size=2)] == sorted(AWKWARD)
    for text in AWKWARD:
        assert [t.key for t in scan(store, project, ('tag-value', [text]))] == [text]
        assert [t.key for t in scan(store, project, ('tag-key', [text]))] == [text]


def test_every_control_character_is_refused_or_comes_back_from_a_scan(store):
    (resource_key,), kept = resource_keys(1), []
    for text in (f'a{chr(code)}b' for code in [*range(32), 127]):
        with contextlib.suppress(errors.InvalidInput):
            write(store, [resource_key], {text: text})
            kept.append((*resource_key, text, text))
    assert [key[1] for *_, key, _ in kept] == list('\t\n\r\x7f')
    assert scan(store, resource_key.project_id) == kept


def test_the_longest_tag_fits(store):
    (resource_key,) = resource_keys(1)
    tags = {
        ''.join(map(chr, range(0x1F300, 0x1F380))): ''.join(
            map(chr, range(0x20000, 0x20100))
        )
    }
    write(store, [resource_key], tags)
    assert store.tags_of([resource_key]) == {resource_key: tags}


TEXT = st.text('aAé😀%_! ', max_size=3)
PATTERN = st.text('aAé😀%_! **??\\\x00', max_size=4)
FILTER = st.tuples(
    st.sampled_from(['tag-key', 'tag-value', 'tag:a']), st.lists(PATTERN, max_size=3)
)


@given(
    st.lists(
        st.dictionaries(st.just('a') | TEXT.filter(bool), TEXT), min_size=1, max_size=4
    ),
    st.lists(FILTER, min_size=1, max_size=5),
)
def test_searches_agree_with_checking_every_tag(store, tag_sets, given_filters):
    held = dict(zip(resource_keys(len(tag_sets)), tag_sets, strict=True))
    store.update(held, lambda resource_key, _: held[resource_key], Origin())
    project = next(iter(held)).project_id
    wanted = conditions(*given_filters)
    assert list(store.matching(project, 'instance', wanted, batch_size=2)) == [
        resource_key.resource_id
        for resource_key, tags in held.items()
        if all(any(each.matches(*tag) for tag in tags.items()) for each in wanted)
    ]
    assert scan(store, project, given_filters[0], batch_size=2) == [
        (*resource_key, *tag)
        for resource_key, tags in held.items()
        for tag in sorted(tags.items())
        if wanted[0].matches(*tag)
    ]


def test_a_scan_resumes_after_any_position(store):
    targets = resource_keys(3)
    write(store, targets, {'a': '', 'b': ''})
    everything = scan(store, targets[0].project_id)
    assert len(everything) == 6
    for place, tag in enumerate(everything, 1):
        assert scan(store, tag.project_id, after=tag.position) == everything[place:]


def test_projects_keep_their_own_tags_on_one_resource(store):
    (ours,) = resource_keys(1)
    theirs = ours._replace(project_id=uuid.uuid4().hex)
    write(store, [ours], {'k': 'ours'})
    write(store, [theirs], {'k': 'theirs'})
    assert [tag.value for tag in scan(store, ours.project_id)] == ['ours']
    theirs_only = conditions(('tag:k', ['theirs']))
    assert not list(store.matching(ours.project_id, 'instance', theirs_only))


def test_one_resource_over_the_limit_leaves_all_unchanged(store):
    first, full = resource_keys(2)
    write(store, [full], {f'k{n}': '' for n in range(50)})
    with pytest.raises(errors.TooManyTags):
        write(store, [first, full], {'extra': ''})
    assert store.tags_of([first]) == {first: {}}


def test_racing_writers_never_pass_the_limit(store):
    targets = resource_keys(3)

    def add_three(number):
        try:
            return write(
                store, targets[:: number % 2 or -1], {f'{number}{c}': '' for c in 'abc'}
            )
        except errors.TooManyTags:
            return None

    with futures.ThreadPoolExecutor(8) as pool:
        accepted = list(filter(None, pool.map(add_three, range(40))))
    assert len(accepted) == 16
    assert [len(tags) for tags in store.tags_of(targets).values()] == [48] * 3


def test_a_database_without_tables_is_unavailable(new_database):
    with pytest.raises(errors.Unavailable):
        TagStore(new_database()).tags_of(resource_keys(1))


def test_tags_written_at_the_first_revision_survive_the_upgrade(new_database):
    old, (resource_key,) = new_database(), resource_keys(1)
    old.migrate('0001')
    with old.transaction() as connection:
        connection.execute(schema.tags.insert().values([*resource_key, '😀', 'é ']))
    old.migrate()
    current, needed = old.revisions()
    assert current == needed
    assert TagStore(old).tags_of([resource_key]) == {resource_key: {'😀': 'é '}}


def test_an_edit_that_differs_between_resources_leaves_each_right(store):
    first, second = resource_keys(2)
    write(store, [first, second], {'a': '1', 'b': '1'})
    wanted = {first: {'a': '1'}, second: {'b': '1', 'a': '2'}}
    store.update(wanted, lambda resource_key, _: wanted[resource_key], Origin())
    assert store.tags_of(wanted) == wanted
