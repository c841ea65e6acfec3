import uuid

import pytest

from nova_tags.model import errors
from nova_tags.model.history import Origin
from nova_tags.model.records import ResourceKey
from nova_tags.service.snapshot_tags import SnapshotTags

KEYS = {'centre': {'values': ['open']}, 'owner': {'required': True}}
CLOSED = {'centre': 'closed', 'backup': 'daily'}


@pytest.fixture
def snapshot_of(access, tags, writer, store, policies, caller):
    """Return a snapshot's tags, under a policy that came after its volume."""
    policies.set(caller('manager'), 'p', {'mode': 'enforce', 'keys': KEYS})
    service, who = SnapshotTags(access, tags, writer), caller()
    who.context.roles.append('reader')

    def make(held, given, copies_all=False):
        volume, snapshot = (
            ResourceKey('mine', each, str(uuid.uuid4()))
            for each in ('volume', 'snapshot')
        )
        store.update([volume], lambda *_: held, Origin())
        admitted = service.admit(who, volume.resource_id, given, copies_all)
        service.write(who, snapshot.resource_id, admitted)
        return store.tags_of([snapshot])[snapshot]

    return make


def test_copied_tags_never_refuse_a_snapshot(snapshot_of):
    assert snapshot_of(CLOSED | {'aws:k': ''}, {}, copies_all=True) == CLOSED
    assert snapshot_of(CLOSED, CLOSED | {'k': ''}) == CLOSED | {'k': ''}
    full = {str(number): '' for number in range(50)}
    made = snapshot_of(full, {'owner': 'ann'}, copies_all=True)
    assert (len(made), made['owner']) == (50, 'ann')


@pytest.mark.parametrize(
    ('held', 'given'),
    [
        (CLOSED, {}),
        (CLOSED, CLOSED | {'centre': 'other'}),
        (CLOSED | {'owner': 'ann'}, CLOSED),
    ],
)
def test_the_requests_own_faults_do(snapshot_of, held, given):
    with pytest.raises(errors.PolicyViolation):
        snapshot_of(held, given)
