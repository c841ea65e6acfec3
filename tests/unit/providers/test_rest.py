import types

from nova_tags.model.records import ResourceKey
from nova_tags.providers.cinder import VOLUME

UUID = '11111111-1111-4111-8111-111111111111'


def test_a_volume_that_was_transferred_since_it_was_listed_keeps_its_new_tags():
    def owned_by(project):
        return lambda *_: {'volume': {'id': UUID, VOLUME.owner_field: project}}

    remote = types.SimpleNamespace(get=owned_by('old'), probe=owned_by('new'))
    resource_key = ResourceKey('new', 'volume', UUID)
    stale = ResourceKey('older', 'volume', UUID)
    assert VOLUME.find_deleted(
        types.SimpleNamespace(remote=remote), [resource_key, stale]
    ) == [stale]
