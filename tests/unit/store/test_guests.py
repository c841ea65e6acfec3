import uuid

from nova_tags.model.records import Holder
from nova_tags.store import schema
from nova_tags.store.guests import GuestStore


def test_guests_are_added_once_kept_by_project_and_removed(db):
    store, uuids = GuestStore(db), sorted(str(uuid.uuid4()) for _ in range(4))
    tagged, *others = holders = [Holder('p', 'instance', each) for each in uuids]
    for each in holders * 2:
        store.add(each)
    with db.transaction() as connection:
        connection.execute(schema.resources.insert(), {**tagged._asdict(), 'writes': 1})
    assert store.among('p', uuids[1:]) == set(uuids[1:])
    assert store.among('another', uuids) == set()
    assert list(store.never_tagged(2)) == [others[:2], others[2:]]

    store.remove([*others, Holder('another', 'instance', uuids[0])])
    assert store.among('p', uuids) == {uuids[0]}
