"""A server, as it is read from Nova's databases."""

import dataclasses
import datetime
from typing import Any, NamedTuple

from nova_tags.model import states


class Volume(NamedTuple):
    id: str
    device_name: str | None
    boot_index: int | None
    delete_on_termination: bool
    requested_at: datetime.datetime


@dataclasses.dataclass(frozen=True)
class Server:
    uuid: str
    user_id: str | None
    display_name: str | None
    reservation_id: str
    image_ref: str | None
    kernel_id: str | None
    ramdisk_id: str | None
    launch_index: int | None
    key_name: str | None
    vm_state: str
    vm_mode: str | None
    task_state: str | None
    power_state: int | None
    locked: bool | None
    availability_zone: str | None
    hostname: str | None
    root_device_name: str | None
    architecture: str | None
    os_type: str | None
    requested_at: datetime.datetime
    launched_at: datetime.datetime
    flavor: dict[str, Any]
    # Nova's cache of the server's ports.
    network_info: list[dict[str, Any]] = dataclasses.field(default_factory=list)
    volumes: list[Volume] = dataclasses.field(default_factory=list)
    firmware: str | None = None
    # Its latest stop, unless it has been started since. Nova's own stops have no user.
    stopped_at: datetime.datetime | None = None
    stopped_by: str | None = None

    @property
    def state(self) -> str:
        """In EC2's terms."""
        return states.of_server(self.vm_state, self.task_state, self.power_state)

    @property
    def has_local_root(self) -> bool:
        awaits_root_volume = self.vm_state == 'building' and not self.image_ref
        return not (self.root_volume or awaits_root_volume)

    @property
    def root_volume(self) -> Volume | None:
        return next((volume for volume in self.volumes if volume.boot_index == 0), None)
