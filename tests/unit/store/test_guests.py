import uuid

from nova_tags.model.records import Holder
from nova_tags.model.regions import RegionMark
from nova_tags.store.guests import GuestStore
from nova_tags.store.resources import ResourceStore


def test_guests_are_added_once_kept_by_project_and_removed(db):
    region = RegionMark('東', str(uuid.uuid4()))
    store = GuestStore(db, lambda: region)
    uuids = sorted(str(uuid.uuid4()) for _ in range(4))
    _, *others = holders = [Holder('p', 'instance', each) for each in uuids]
    for each in holders * 2:
        store.add(each)
    assert store.among('p', uuids[1:]) == set(uuids[1:])
    assert store.among('another', uuids) == set()
    marks = {h: m for batch in ResourceStore(db).batches(2) for h, m in batch.items()}
    assert marks == dict.fromkeys(holders, region)

    store.remove([*others, Holder('another', 'instance', uuids[0])])
    assert store.among('p', uuids) == {uuids[0]}
