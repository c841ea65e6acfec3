"""Where a sandbox keeps its files, and which ports it uses."""

import dataclasses
import json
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


class SandboxError(Exception):
    """Something the person who runs the sandbox has to put right."""


@dataclasses.dataclass(frozen=True)
class Sandbox:
    root: Path
    first_port: int = DEFAULT_PORT
    database_url: str | None = None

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
        return self.first_port + APIS.index(api)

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
