"""Nova's fake hypervisor, made fit for several hosts, restarts and snapshots."""

import io
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

from nova import conf, context, objects
from nova.image import glance
from nova.virt import fake, node


def node_uuid(host: str) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_DNS, host))


def present_identity_of(host: str) -> None:
    """Nova keeps one node identity for a process, and checks it as a host starts."""
    Path(conf.CONF.state_path, node.COMPUTE_ID_FILE).write_text(node_uuid(host))
    node.LOCAL_NODE_UUID = None


class Hypervisor(fake.FakeDriver):
    vcpus = 100_000
    memory_mb = 100_000_000
    local_gb = 1_000_000

    def init_host(self, host: str) -> None:
        super().init_host(host)
        self._set_nodes([host])
        # The stock driver forgets its guests, and Nova would then stop them.
        for server in objects.InstanceList.get_by_host(
            context.get_admin_context(), host
        ):
            self.instances[server.uuid] = fake.FakeInstance(
                server.name, server.power_state, server.uuid
            )
            flavor = server.flavor
            self.resources.claim(flavor.vcpus, flavor.memory_mb, flavor.root_gb)

    def get_available_resource(self, nodename: str) -> dict[str, Any]:
        return {**super().get_available_resource(nodename), 'uuid': node_uuid(nodename)}

    def get_nodenames_by_uuid(self, refresh: bool = False) -> dict[str, str]:
        return {node_uuid(name): name for name in self.get_available_nodes()}

    def snapshot(
        self,
        context: Any,
        instance: Any,
        image_id: str,
        update_task_state: Callable[..., None],
    ) -> None:
        """The stock driver uploads nothing, so its image stays queued for ever."""
        super().snapshot(context, instance, image_id, update_task_state)
        formats = {'disk_format': 'raw', 'container_format': 'bare'}
        glance.API().update(context, image_id, formats, io.BytesIO(bytes(512)))
