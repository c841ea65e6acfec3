"""Cinder's fake backends, made fit for volumes from images and for backups."""

import io
from typing import Any

from cinder.backup import driver, manager
from cinder.tests import fake_driver
from cinder.volume import volume_utils


class Backend(fake_driver.FakeLoggingVolumeDriver):
    def clone_image(self, *args: Any, **kwargs: Any) -> tuple[None, bool]:
        """Or Cinder would copy the image, with qemu-img and as root."""
        return None, True


class BackupDriver(driver.BackupDriver):
    """Stores nothing, as the volumes hold nothing."""

    def backup(self, *args: Any, **kwargs: Any) -> None:
        return None

    restore = delete_backup = backup


class BackupManager(manager.BackupManager):
    """Attaches no volume to this host, which would take root."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.availability_zone = self.az = self.host.removeprefix('backup-')
        volume_utils.brick_get_connector_properties = lambda *args, **kwargs: {}

    def setup_backup_backend(self, context: Any) -> None:
        """Or the scheduler would hear of a working backend only a minute later."""
        self.is_initialized = True

    def _attach_device(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        return {'device': {'path': io.BytesIO()}}

    def _detach_device(self, *args: Any, **kwargs: Any) -> None:
        return None
