"""Whether a server's guest can read its tags from the metadata service."""

from heat.engine import resource

from heat_plugins.engine import events
from heat_plugins.tagging import api, state, target
from heat_plugins.tagging.desired import DesiredTags
from nova_tags import client


class GuestAccess(target.Target):
    """Heat turns off only the access that it has turned on."""

    write_problem = "The guest's access to its tags could not be set"

    def __init__(
        self, server: resource.Resource, tag_api: api.TagApi, is_wanted: bool
    ) -> None:
        self._server = server
        self._api = tag_api
        self._is_wanted = is_wanted
        self._is_enabled = False

    def enable_early(self) -> None:
        """Try while the server is being built, so that a boot script finds its tags."""
        # The API does not know the server until Nova has scheduled it.
        with events.ignore_expected('Guest access must wait', client.ClientError):
            self._enable()

    def write_new(self, desired: DesiredTags) -> None:
        self._enable()

    def write(self, desired: DesiredTags) -> None:
        if self._is_wanted:
            self._enable()
        elif state.GUEST_ACCESS in self._server.data():
            self._api.set_guest_access(self._server.resource_id, False)
            self._server.data_delete(state.GUEST_ACCESS)

    def drift(self, desired: DesiredTags) -> list[str]:
        if self._is_wanted and not self._api.has_guest_access(self._server.resource_id):
            return ["The guest's access to its tags is disabled."]
        return []

    def _enable(self) -> None:
        if self._is_enabled or not self._is_wanted:
            return
        # First, so that a rollback knows of a write whose answer was lost.
        if state.GUEST_ACCESS not in self._server.data():
            self._server.data_set(state.GUEST_ACCESS, 'on')
        self._api.set_guest_access(self._server.resource_id, True)
        self._is_enabled = True
