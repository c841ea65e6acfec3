import concurrent.futures
import threading
import uuid

import pytest

from nova_tags.model.history import Origin
from nova_tags.model.records import ResourceKey
from nova_tags.store.policies import PoliciesChanged, PolicyStore
from nova_tags.store.tags import TagStore


def put(db, project, name='p'):
    PolicyStore(db).change(project, lambda held: held.update({name: {'😀': 1}}))


def write(db, project, *last_steps, during=lambda: None):
    resource_key = ResourceKey(project, 'instance', str(uuid.uuid4()))
    TagStore(db).update([resource_key], lambda *_: during() or {}, Origin(), last_steps)


def test_policies_of_racing_writers_all_stay_and_are_seen_at_once(db):
    project, reader = uuid.uuid4().hex, PolicyStore(db)
    assert reader.read([project]) == []
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda name: put(db, project, name), 'abcdefgh'))
    found = reader.read([project])
    assert [(p.name, p.document) for p in found] == [(n, {'😀': 1}) for n in 'abcdefgh']


def test_only_its_own_policies_make_a_write_start_again(db):
    project = uuid.uuid4().hex
    snapshot = PolicyStore(db).snapshot([project])
    put(db, uuid.uuid4().hex)
    write(db, project, snapshot.require_current)
    put(db, project)
    with pytest.raises(PoliciesChanged):
        write(db, project, snapshot.require_current)


def test_a_policy_and_a_write_that_overlap(db):
    if db.engine.name == 'sqlite':
        pytest.skip('SQLite has one writer at a time')
    project = uuid.uuid4().hex
    snapshot = PolicyStore(db).snapshot([project])
    with pytest.raises(PoliciesChanged):
        write(db, project, snapshot.require_current, during=lambda: put(db, project))

    # Once the write has checked, the policy is stored only after its commit.
    snapshot = PolicyStore(db).snapshot([project])
    putting = threading.Thread(target=put, args=(db, project, 'later'))

    def put_before_commit(connection):
        putting.start()
        putting.join(0.5)
        assert putting.is_alive()

    write(db, project, snapshot.require_current, put_before_commit)
    putting.join()
    assert [p.name for p in PolicyStore(db).read([project])] == ['later', 'p']


def test_changes_are_read_once(db):
    store, project = PolicyStore(db), uuid.uuid4().hex
    known = {owner: each.revision for owner, each in store.changed_since({}).items()}
    assert store.changed_since(known) == {}
    put(db, project)
    assert store.changed_since(known).keys() == {project, '*'}
