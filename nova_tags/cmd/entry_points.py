"""Starts the server's commands, which pip also installs where they cannot run."""

import importlib.metadata
import sys

from packaging.requirements import Requirement


def agent() -> int:
    _require_server_extra('nova-tags-agent')
    from nova_tags.cmd.agent import main

    return main()


def manage() -> None:
    _require_server_extra('nova-tags-manage')
    from nova_tags.cmd.manage import main

    main()


def status() -> int:
    _require_server_extra('nova-tags-status')
    from nova_tags.cmd.status import main

    return main()


def _require_server_extra(command: str) -> None:
    """Check for all of it, since nova-api needs more than the command imports."""
    missing = []
    for requirement in map(Requirement, importlib.metadata.requires('nova-tags') or []):
        if requirement.marker and requirement.marker.evaluate({'extra': 'server'}):
            try:
                importlib.metadata.distribution(requirement.name)
            except importlib.metadata.PackageNotFoundError:
                missing.append(requirement.name)
    if missing:
        print(
            f'{command}: this environment lacks {", ".join(missing)}. Install '
            f"nova-tags with its server extra: pip install '.[server]'",
            file=sys.stderr,
        )
        # To nova-tags-status, 1 is only a warning.
        sys.exit(2)
