"""Start and stop the sandbox's processes, and no others."""

import contextlib
import os
import socket
import subprocess
import sys
from collections.abc import Iterable

import psutil

from nova_tags.sandbox import layout

# The caller's own cloud settings and proxies must not reach the services.
_FOREIGN_VARIABLES = ('OS_', 'AWS_', 'HTTP_PROXY', 'HTTPS_PROXY', 'ALL_PROXY')


def environment() -> dict[str, str]:
    own = {
        name: value
        for name, value in os.environ.items()
        if not name.upper().startswith(_FOREIGN_VARIABLES)
    }
    return own | {'MALLOC_ARENA_MAX': '2'}


def spawn(sandbox: layout.Sandbox, task: str, service: str) -> subprocess.Popen[bytes]:
    """Run a task of a module in ``hosts`` as a process that outlives this one."""
    command = [sys.executable, '-W', 'ignore', '-m', 'nova_tags.sandbox.hosts']
    with sandbox.log_file(service).open('a') as log:
        child = subprocess.Popen(
            [*command, task, service, str(sandbox.root)],
            cwd=sandbox.root,
            env=environment(),
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    sandbox.pid_file(service).write_text(str(child.pid))
    return child


def find(sandbox: layout.Sandbox, service: str) -> psutil.Process | None:
    """Return the service's process, unless its id has since gone to another."""
    with contextlib.suppress(FileNotFoundError, ValueError, psutil.Error):
        process = psutil.Process(int(sandbox.pid_file(service).read_text()))
        if process.cmdline()[-2:] == [service, str(sandbox.root)]:
            return process
    return None


def stop(sandbox: layout.Sandbox, services: Iterable[str]) -> None:
    running = []
    for service in services:
        if process := find(sandbox, service):
            with contextlib.suppress(psutil.NoSuchProcess):
                running += [process, *process.children(recursive=True)]
        sandbox.pid_file(service).unlink(missing_ok=True)
    for process in running:
        with contextlib.suppress(psutil.NoSuchProcess):
            # All state is in SQLite's journals, which survive this.
            process.kill()
    psutil.wait_procs(running, timeout=5)


def check_ports_are_free(sandbox: layout.Sandbox, services: Iterable[str]) -> None:
    for service in services:
        for port in sandbox.processes[service]:
            try:
                socket.create_server((layout.HOST, port)).close()
            except OSError as error:
                raise layout.SandboxError(
                    f'Port {port}, which {service} needs, is taken or not allowed '
                    f'({os.strerror(error.errno or 0)}). Free it, or give a new '
                    f'sandbox other ports with --port.'
                ) from None


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((layout.HOST, port)) == 0
