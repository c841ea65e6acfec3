import pytest

from nova_tags import client


def test_guest_access_is_the_owners_to_turn_on(project, stranger):
    server = project.create_server({'a b': '', 'plain': ''})
    assert project.tags.guest_access(server) == (False, ['a b'])
    with pytest.raises(client.NotFound):
        stranger.tags.set_guest_access(server, True)
    with pytest.raises(client.Refused):
        project.colleague('reader').tags.set_guest_access(server, True)
    project.tags.set_guest_access(server, True)
    assert project.tags.guest_access(server).enabled
