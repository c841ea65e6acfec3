"""What images and the servers made from them both say of a guest."""

_VIRTUALIZATION = {None: 'hvm', 'hvm': 'hvm', 'xen': 'paravirtual'}
_BOOT_MODES = {'bios': 'legacy-bios', 'uefi': 'uefi'}


def virtualization_type(vm_mode: str | None) -> str | None:
    """Nova runs a whole virtual machine unless the image asks for something else."""
    return _VIRTUALIZATION.get(vm_mode or None)


def boot_mode(firmware: str | None) -> str | None:
    return _BOOT_MODES.get(firmware or '')


def platform(os_type: str | None) -> str | None:
    return 'windows' if (os_type or '').lower() == 'windows' else None
