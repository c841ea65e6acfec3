"""OS::Nova::Server, the one type of which Heat makes images."""

from typing import Any

from heat.engine.resources.openstack.nova import server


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
