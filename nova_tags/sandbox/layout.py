"""Where a sandbox keeps its files, and which ports it uses."""

import dataclasses
import json
from collections.abc import Collection
from pathlib import Path
from typing import Self

HOST = '127.0.0.1'
REGION = 'RegionOne'
PASSWORD = 'secret'
DEFAULT_PORT = 18000
COMPUTE_ZONES = {'compute1': 'az1', 'compute2': 'az2'}

# Each service is one process, which serves these APIs.
SERVICES = {
    'keystone': ['keystone'],
    'placement': ['placement'],
    'glance': ['glance'],
    'neutron': ['neutron'],
    'cinder': ['cinder'],
    'nova': ['nova', 'metadata'],
    'heat': ['heat', 'cfn'],
    'aodh': ['aodh'],
}
APIS = [api for apis in SERVICES.values() for api in apis]
# Horizon, which only some sandboxes have.
DASHBOARD = 'dashboard'
# nova-tags-agent, which listens on no port.
AGENT = 'agent'
EVERY_SERVICE = [*SERVICES, DASHBOARD, AGENT]


class SandboxError(Exception):
    """Something the person who runs the sandbox has to put right."""


@dataclasses.dataclass(frozen=True)
class Sandbox:
    root: Path
    first_port: int = DEFAULT_PORT
    database_url: str | None = None
    # How many nova-api processes share Nova's port.
    workers: int = 1
    has_dashboard: bool = False
    has_agent: bool = False

    @classmethod
    def load(cls, root: Path) -> Self:
        try:
            settings = json.loads(cls(root).settings_file.read_text())
        except (FileNotFoundError, NotADirectoryError):
            raise SandboxError(f'There is no sandbox in {root}.') from None
        return cls(root, **settings)

    def save(self) -> None:
        settings = dataclasses.asdict(self)
        del settings['root']
        self.settings_file.write_text(json.dumps(settings))

    @property
    def settings_file(self) -> Path:
        return self.root / 'sandbox.json'

    @property
    def etc(self) -> Path:
        return self.root / 'etc'

    def port(self, api: str) -> int:
        if api == DASHBOARD:
            return self.worker_port(self.workers if self.workers > 1 else 0)
        return self.first_port + APIS.index(api)

    def worker_port(self, number: int) -> int:
        """Where one of several nova-api processes also listens, on its own."""
        return self.first_port + len(APIS) + number

    @property
    def processes(self) -> dict[str, list[int]]:
        """Map the name of each process to the ports that only it listens on."""
        ports = {name: list(map(self.port, apis)) for name, apis in SERVICES.items()}
        if self.workers > 1:
            ports['nova'].append(self.worker_port(0))
        if self.has_dashboard:
            ports[DASHBOARD] = [self.port(DASHBOARD)]
        if self.has_agent:
            ports[AGENT] = []
        return ports | {
            f'nova-{number}': [self.worker_port(number)]
            for number in range(1, self.workers)
        }

    def processes_of(self, services: Collection[str]) -> list[str]:
        return [name for name in self.processes if name.partition('-')[0] in services]

    def url(self, api: str) -> str:
        return f'http://{HOST}:{self.port(api)}'

    @property
    def ec2_url(self) -> str:
        return self.url('nova') + '/services/Cloud'

    def config_file(self, service: str) -> Path:
        return self.etc / f'{service}.conf'

    def data(self, service: str) -> Path:
        return self.root / 'data' / service

    def sqlite_url(self, service: str, name: str = 'main') -> str:
        return f'sqlite:///{self.data(service)}/{name}.db?timeout=60'

    def log_file(self, name: str) -> Path:
        return self.root / 'log' / f'{name}.log'

    def pid_file(self, name: str) -> Path:
        return self.root / 'run' / f'{name}.pid'
