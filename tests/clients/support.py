"""The recipes, the servers that they act on, and a shell to run them in."""

import dataclasses
import pathlib
import subprocess
import sys

from tests.support import cloud

RECIPES = pathlib.Path(__file__).parents[2] / 'examples' / 'clients'
# Where tox installs requirements.txt.
PYPI_CLIENTS = pathlib.Path(sys.prefix) / 'clients' / 'bin'
CUSTODIAN = pathlib.Path(sys.prefix) / 'custodian' / 'bin' / 'custodian'

AWKWARD_TAGS = {
    'cost centre': 'R&D <1+1=2> 100% ~/"*"',
    'città': 'Zürich 東京',
    'empty': '',
}


@dataclasses.dataclass
class Server:
    owner: cloud.User
    uuid: str

    @classmethod
    def create(cls, owner, tags=None, **options):
        return cls(owner, owner.create_server(tags, **options))

    @property
    def id(self):
        return cloud.ec2_id(self.uuid)

    @property
    def tags(self):
        return self.owner.tags.get('instance', self.uuid)

    @property
    def address(self):
        ((address,),) = self.owner.server(self.uuid)['addresses'].values()
        return address['addr']


@dataclasses.dataclass
class Fleet:
    prod_web: Server
    test_web: Server
    prod_db: Server

    @property
    def web(self):
        return [self.prod_web, self.test_web]

    @property
    def backups(self):
        """The value of each 'backup' tag in the project, by EC2 id."""
        tags = self.prod_db.owner.tags.list(key='backup')
        return {tag.ec2_id: tag.value for tag in tags}

    def on_web(self, value):
        return {server.id: value for server in self.web}


@dataclasses.dataclass
class Shell:
    home: pathlib.Path
    environment: dict[str, str]

    def run(self, *command, status=0):
        result = subprocess.run(
            command,
            cwd=self.home,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding='utf-8',
            timeout=180,
        )
        assert result.returncode == status, result.stdout + result.stderr
        return result


def two_columns(output):
    return dict(line.split() for line in output.splitlines())
