import uuid

from nova_tags.model.records import ResourceKey
from nova_tags.model.regions import RegionMark
from nova_tags.store.guest_access import GuestAccessStore
from nova_tags.store.resources import ResourceStore


def test_guests_are_added_once_kept_by_project_and_removed(db):
    region = RegionMark('東', str(uuid.uuid4()))
    store = GuestAccessStore(db, lambda: region)
    uuids = sorted(str(uuid.uuid4()) for _ in range(4))
    _, *others = resource_keys = [ResourceKey('p', 'instance', each) for each in uuids]
    for each in resource_keys * 2:
        store.add(each)
    assert store.among('p', uuids[1:]) == set(uuids[1:])
    assert store.among('another', uuids) == set()
    marks = {h: m for batch in ResourceStore(db).batches(2) for h, m in batch.items()}
    assert marks == dict.fromkeys(resource_keys, region)

    store.remove([*others, ResourceKey('another', 'instance', uuids[0])])
    assert store.among('p', uuids) == {uuids[0]}
