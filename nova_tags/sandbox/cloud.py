"""Bring a sandbox up and down."""

import shutil
import subprocess
import sysconfig
import threading
import time
from collections.abc import Callable, Collection
from concurrent import futures
from pathlib import Path

from keystoneauth1 import exceptions as keystone_exceptions
from openstack import exceptions as sdk_exceptions

from nova_tags.sandbox import config, dashboard, layout, processes, seed

START_TIMEOUT = 600
# Nova's compute hosts register with Placement as they start.
NEEDS = {'nova': ['keystone', 'placement'], layout.AGENT: list(layout.SERVICES)}

Report = Callable[[str], None]


def up(sandbox: layout.Sandbox, report: Report, without: Collection[str] = ()) -> None:
    """Start every service that is not running.

    ``without`` names the hosts, of ``nova``, ``cinder`` and ``heat``, to leave stock.
    """
    if awkward := set(str(sandbox.root)) & set('$%?#{};'):
        raise layout.SandboxError(
            f"The services' configuration cannot hold a path with {min(awkward)} in it."
        )
    stopped = [name for name in sandbox.processes if not processes.find(sandbox, name)]
    processes.check_ports_are_free(sandbox, stopped)
    for directory in ('etc', 'log', 'run'):
        (sandbox.root / directory).mkdir(parents=True, exist_ok=True)
    sandbox.save()
    config.write_stock(sandbox)
    if 'nova' not in without:
        config.install_into_nova(sandbox)
    if 'cinder' not in without:
        config.install_into_cinder(sandbox)
    if 'heat' not in without:
        config.install_into_heat(sandbox)
    if sandbox.has_dashboard:
        dashboard.configure(sandbox)
    Launch(sandbox, stopped, report, sync_tag_store='nova' not in without).run()
    if sandbox.has_dashboard:
        dashboard.announce(sandbox)


def restart(sandbox: layout.Sandbox, services: Collection[str], report: Report) -> None:
    """Restart services with their configuration files as they now stand."""
    services = sandbox.processes_of(services)
    processes.stop(sandbox, services)
    processes.check_ports_are_free(sandbox, services)
    Launch(sandbox, services, report, sync_tag_store=False).run()


def down(
    sandbox: layout.Sandbox, services: Collection[str] = layout.EVERY_SERVICE
) -> None:
    processes.stop(sandbox, sandbox.processes_of(services))


def run_jobs(sandbox: layout.Sandbox, job_names: Collection[str]) -> int:
    """Run the agent once, and return its exit status."""
    agent = Path(sysconfig.get_path('scripts'), 'nova-tags-agent')
    command = [
        agent,
        '--config-file',
        sandbox.config_file('nova'),
        '--once',
        *job_names,
    ]
    return subprocess.run(
        list(map(str, command)), env=processes.environment()
    ).returncode


class Launch:
    """Starts services side by side; if one fails, stops all that it started.

    A cloud of another shape overrides ``prepare`` and ``serve``.
    """

    def __init__(
        self,
        sandbox: layout.Sandbox,
        services: Collection[str],
        report: Report,
        sync_tag_store: bool,
    ) -> None:
        self._sandbox = sandbox
        self._services = services
        self._report = report
        self._sync_tag_store = sync_tag_store
        self._deadline = time.monotonic() + START_TIMEOUT
        self._ready = set(sandbox.processes) - set(services)
        self._cancelled = threading.Event()

    def run(self) -> None:
        try:
            with futures.ThreadPoolExecutor(len(self._sandbox.processes)) as pool:
                try:
                    jobs = [pool.submit(self._start, name) for name in self._services]
                    for job in futures.as_completed(jobs):
                        job.result()
                finally:
                    self._cancelled.set()
            self._once('resources', seed.resources)
        except BaseException:
            processes.stop(self._sandbox, self._services)
            raise

    def prepare(self, service: str) -> None:
        """Create a service's database."""
        self._run('prepare', service)

    def serve(self, service: str) -> None:
        """Return once the services that need this one can start."""
        child = processes.spawn(self._sandbox, 'serve', service)
        ports = self._sandbox.processes[service]
        self._wait(service, lambda: all(map(processes.is_listening, ports)), child)
        if service == 'keystone':
            self._once('users and catalog', seed.identity)

    def _start(self, service: str) -> None:
        is_worker = service not in layout.EVERY_SERVICE
        if not is_worker:
            self._once(f'{service} database', lambda _: self._create_database(service))
        if service == 'nova' and self._sync_tag_store:
            self._run('sync_tag_store', service)
        needs = ['nova'] if is_worker else NEEDS.get(service, [])
        self._wait(service, lambda: self._ready.issuperset(needs))
        self.serve(service)
        self._ready.add(service)
        ports = self._sandbox.processes[service]
        where = f' at http://{layout.HOST}:{ports[0]}' if ports else ''
        self._report(f'{service} is up{where}')

    def _create_database(self, service: str) -> None:
        # An interrupted first start may have left half a schema.
        shutil.rmtree(self._sandbox.data(service), ignore_errors=True)
        self._sandbox.data(service).mkdir(parents=True)
        self.prepare(service)

    def _once(self, what: str, create: Callable[[layout.Sandbox], None]) -> None:
        marker = self._sandbox.root / 'run' / f'{what.replace(" ", "-")}.done'
        if not marker.exists():
            try:
                create(self._sandbox)
            except (
                keystone_exceptions.ClientException,
                sdk_exceptions.SDKException,
            ) as error:
                raise layout.SandboxError(
                    f'Creating {what} failed: {error} See {self._sandbox.root / "log"}'
                ) from error
            marker.touch()
            self._report(f'created {what}')

    def _run(self, task: str, service: str) -> None:
        child = processes.spawn(self._sandbox, task, service)
        self._wait(service, lambda: child.poll() is not None)
        if child.returncode:
            raise self._failure(service, 'failed')

    def _wait(
        self,
        service: str,
        condition: Callable[[], bool],
        child: subprocess.Popen[bytes] | None = None,
    ) -> None:
        while not condition():
            if child and child.poll() is not None:
                raise self._failure(service, 'failed')
            if time.monotonic() > self._deadline:
                raise self._failure(service, f'took over {START_TIMEOUT} s')
            if self._cancelled.wait(0.1):
                raise futures.CancelledError

    def _failure(self, service: str, what: str) -> layout.SandboxError:
        log = self._sandbox.log_file(service)
        return layout.SandboxError(f'Starting {service} {what}. See {log}')
