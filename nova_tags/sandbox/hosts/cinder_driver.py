"""Cinder's fake backend, made fit for volumes from images."""

from typing import Any

from cinder.tests import fake_driver


class Backend(fake_driver.FakeLoggingVolumeDriver):
    def clone_image(self, *args: Any, **kwargs: Any) -> tuple[None, bool]:
        """Or Cinder would copy the image, with qemu-img and as root."""
        return None, True
