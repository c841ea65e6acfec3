"""``nova-tags-sandbox``: a real OpenStack cloud on loopback."""

import argparse
import dataclasses
import importlib.util
import signal
import sys
import time
from pathlib import Path

from nova_tags.sandbox import layout

MAX_WORKERS = 16


def main() -> None:
    arguments = _parser().parse_args()
    if not all(map(importlib.util.find_spec, [*layout.SERVICES, 'cheroot'])):
        sys.exit('The sandbox needs OpenStack: install nova-tags with [sandbox].')
    # Unwind on these too, so that a start that is cut short stops its services.
    for signum in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(signum, signal.default_int_handler)
    try:
        _run(arguments)
    except (layout.SandboxError, OSError) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit('Interrupted.')


def _run(arguments: argparse.Namespace) -> None:
    from nova_tags.sandbox import cloud, demo

    started = time.monotonic()

    def report(message: str) -> None:
        sys.stdout.write(f'[{time.monotonic() - started:3.0f} s] {message}\n')
        sys.stdout.flush()

    root = arguments.dir.expanduser().resolve()
    if arguments.command == 'up':
        report(f'starting the sandbox in {root}')
        cloud.up(_chosen_sandbox(root, arguments), report, arguments.without)
        report(f'ready; to use it: source {root / "demo.env"}')
        return
    sandbox = layout.Sandbox.load(root)
    if arguments.command == 'demo':
        demo.run(sandbox)
        return
    if arguments.command == 'run-jobs':
        sys.exit(cloud.run_jobs(sandbox, arguments.jobs))
    services = arguments.service or [
        name for name in layout.EVERY_SERVICE if name in sandbox.processes
    ]
    if arguments.command == 'restart':
        cloud.restart(sandbox, services, report)
    else:
        cloud.down(sandbox, services)
        report(f'stopped {", ".join(services)}')


def _chosen_sandbox(root: Path, arguments: argparse.Namespace) -> layout.Sandbox:
    from nova_tags.sandbox import processes

    sandbox = layout.Sandbox(root, arguments.port or layout.DEFAULT_PORT)
    if sandbox.settings_file.exists():
        sandbox = layout.Sandbox.load(root)
        if arguments.port not in (None, sandbox.first_port):
            raise layout.SandboxError(
                f'The catalog in {root} holds ports from {sandbox.first_port} up. '
                f'Leave out --port, or use a new directory.'
            )
    chosen = dataclasses.replace(
        sandbox,
        database_url=arguments.database_url or sandbox.database_url,
        workers=arguments.workers or sandbox.workers,
    )
    if chosen != sandbox and processes.find(sandbox, 'nova'):
        raise layout.SandboxError(
            'Nova is running with other settings. Run "down" first.'
        )
    if layout.AGENT in arguments.extras:
        chosen = dataclasses.replace(chosen, has_agent=True)
    if layout.DASHBOARD in arguments.extras:
        if not importlib.util.find_spec('horizon'):
            raise layout.SandboxError(
                'The dashboard needs Horizon: install nova-tags with [dashboard].'
            )
        return dataclasses.replace(chosen, has_dashboard=True)
    return chosen


def _first_port(text: str) -> int:
    highest = 65536 - len(layout.APIS) - MAX_WORKERS
    if not (text.isdecimal() and 0 < int(text) <= highest):
        raise argparse.ArgumentTypeError(f'must be a number from 1 to {highest}')
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description='A real OpenStack cloud on loopback.')
    commands = parser.add_subparsers(dest='command', required=True)
    up = commands.add_parser('up', help='start the cloud and return once it is ready')
    down = commands.add_parser('down', help='stop what "up" started')
    restart = commands.add_parser('restart', help='restart with DIR/etc as it stands')
    demo = commands.add_parser('demo', help='make a tagged stack, and find its servers')
    run_jobs = commands.add_parser('run-jobs', help="run the agent's jobs once")
    for command in (up, down, restart, demo, run_jobs):
        command.add_argument('dir', type=Path, metavar='DIR', help='holds its data')
    run_jobs.add_argument('jobs', nargs='*', metavar='JOB', help='by default, all')
    for command in (down, restart):
        command.add_argument(
            '--service',
            action='append',
            choices=layout.EVERY_SERVICE,
            help='only this service (repeatable)',
        )
    up.add_argument(
        '--port',
        type=_first_port,
        metavar='N',
        help=f'first of {len(layout.APIS)} ports (default {layout.DEFAULT_PORT})',
    )
    up.add_argument(
        '--database-url',
        metavar='URL',
        help="the tag store (default: Nova's API database)",
    )
    up.add_argument(
        '--workers',
        type=int,
        choices=range(1, MAX_WORKERS + 1),
        metavar='N',
        help='nova-api processes (default 1); several take one more port each',
    )
    up.add_argument(
        '--with',
        action='append',
        default=[],
        dest='extras',
        choices=[layout.AGENT, layout.DASHBOARD],
        help='also start nova-tags-agent, or Horizon on one more port (repeatable)',
    )
    up.add_argument(
        '--without',
        action='append',
        default=[],
        choices=['nova', 'cinder', 'heat'],
        help='leave our parts out of this service (repeatable)',
    )
    return parser
