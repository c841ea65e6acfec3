import pytest
import sqlalchemy as sa

from nova_tags.model import errors, rules
from nova_tags.store import database, packing
from nova_tags.store.tags import TagStore
from tests.unit.store.test_store import resource_keys, scan, write

FULLEST = {
    chr(0x1F300 + number) * rules.MAX_KEY_LENGTH: '😀' * rules.MAX_VALUE_LENGTH
    for number in range(rules.MAX_USER_TAGS)
}


@pytest.fixture
def fresh(db):
    """New connections to a server that, if it can, has MySQL's default limit."""
    if db.engine.name == 'mysql':
        with db.transaction() as connection:
            connection.execute(sa.text('SET GLOBAL group_concat_max_len = 1024'))
    return database.Database(db.engine.url.render_as_string(hide_password=False))


def test_the_fullest_resource_comes_back_whole(fresh):
    store, (resource_key,) = TagStore(fresh), resource_keys(1)
    write(store, [resource_key], FULLEST)
    assert store.tags_of([resource_key]) == {resource_key: FULLEST}
    assert scan(store, resource_key.project_id) == [
        (*resource_key, *t) for t in FULLEST.items()
    ]


def test_a_text_that_is_cut_short_anywhere_is_refused(db):
    (resource_key,), tags = resource_keys(1), {'a': '', 'key': 'value', 'z': ''}
    write(TagStore(db), [resource_key], tags)
    with db.transaction() as connection:
        its = packing.QUERY.where(packing.RESOURCE_KEY[0] == resource_key.project_id)
        text, count = connection.execute(its).one()
    assert packing.unpack(text, count) == (resource_key, tags)
    for length in range(len(''.join(resource_key)) + 3, len(text)):
        with pytest.raises(errors.Unavailable):
            packing.unpack(text[:length], count)
