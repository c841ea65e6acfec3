"""OS::Nova::Server, the one type of which Heat makes images."""

from typing import Any

from heat.engine.resources.openstack.nova import server

from nova_tags.model import protocol
from nova_tags.model.rules import Option


class Server(server.Server):
    """A Nova server, with EC2 tags."""

    def handle_snapshot(self) -> str:
        image_id = super().handle_snapshot()
        self.tag_sync().tag_snapshot(image_id)
        return image_id

    def handle_snapshot_delete(self, state: Any) -> Any:
        progress = super().handle_snapshot_delete(state)
        if progress and progress.image_id:
            self.tag_sync().tag_snapshot(progress.image_id)
        return progress

    def _update_server_tags(self, tags: list[str]) -> None:
        """A string that a tag policy would refuse must not fail the update."""
        self.client().client.put(
            f'/servers/{self.resource_id}/tags',
            body={'tags': tags},
            headers={protocol.OPTIONS_HEADER: Option.KEEP},
        )
