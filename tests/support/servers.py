"""Programs that tests and benchmarks start on loopback, and stop by their ids."""

import contextlib
import glob
import os
import pathlib
import queue
import shutil
import signal
import socket
import subprocess
import sys
import tempfile

import oslo_messaging
import psutil
import sqlalchemy as sa
from oslo_config import cfg

from nova_tags.sandbox import processes
from tests.support.cloud import unique, wait_for


def free_port():
    with socket.create_server(('127.0.0.1', 0)) as probe:
        return probe.getsockname()[1]


def kill_tree(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        for each in [process, *psutil.Process(process.pid).children(recursive=True)]:
            each.kill()
    process.wait()


def start(command, port, log, **options):
    with open(log, 'a') as output:
        process = subprocess.Popen(command, stdout=output, stderr=output, **options)
    wait_for(lambda: processes.is_listening(port) or process.poll() is not None)
    assert process.poll() is None, pathlib.Path(log).read_text()[-3000:]
    return process


@contextlib.contextmanager
def running(command, port, log, **options):
    process = start(command, port, log, **options)
    try:
        yield process
    finally:
        kill_tree(process)


class RabbitMQ:
    """Debian's broker, with a port mapper of its own, which would otherwise stay."""

    def __init__(self, home):
        self._home, self._log = home, home / 'log'
        self._port, self._mapper_port = free_port(), free_port()
        self.url = f'rabbit://guest:guest@127.0.0.1:{self._port}/'
        self._environment = {
            'PATH': os.defpath,
            'HOME': str(home),
            'LC_ALL': 'C.UTF-8',
            'ERL_AFLAGS': '-kernel inet_dist_use_interface {127,0,0,1}',
            'ERL_EPMD_ADDRESS': '127.0.0.1',
            'ERL_EPMD_PORT': str(self._mapper_port),
            'RABBITMQ_NODENAME': 'rabbit@localhost',
            'RABBITMQ_NODE_IP_ADDRESS': '127.0.0.1',
            'RABBITMQ_NODE_PORT': str(self._port),
            'RABBITMQ_DIST_PORT': str(free_port()),
            'RABBITMQ_CONFIG_FILE': str(home / 'none.conf'),
            'RABBITMQ_ENABLED_PLUGINS_FILE': str(home / 'plugins'),
            'RABBITMQ_MNESIA_BASE': str(home / 'data'),
            'RABBITMQ_LOG_BASE': str(home),
        }

    @contextlib.contextmanager
    def running(self):
        options = {'log': self._log, 'env': self._environment, 'cwd': self._home}
        with (
            running(['epmd'], self._mapper_port, **options),
            running(['/usr/lib/rabbitmq/bin/rabbitmq-server'], self._port, **options),
        ):
            yield

    @contextlib.contextmanager
    def listening(self, resource_id, topic='notifications'):
        """Yield a function that waits for the next change to a resource's tags."""
        received = queue.Queue()

        class Endpoint:
            filter_rule = oslo_messaging.NotificationFilter(
                event_type='ec2_tags.update', payload={'resource_id': resource_id}
            )

            def info(self, context, publisher_id, event_type, payload, metadata):
                received.put(payload)

        transport = oslo_messaging.get_notification_transport(
            cfg.ConfigOpts(), self.url
        )
        listener = oslo_messaging.get_notification_listener(
            transport, [oslo_messaging.Target(topic=topic)], [Endpoint()]
        )
        listener.start(override_pool_size=1)
        try:
            yield lambda: received.get(timeout=60)
        finally:
            listener.stop()
            listener.wait()
            transport.cleanup()


class _Database:
    """Debian's server, with a data directory of its own."""

    def __enter__(self):
        self.port = free_port()
        self.home = pathlib.Path(tempfile.mkdtemp(prefix='nova-tags-db-'))
        # Neither server will run as root.
        self._as = {'user': 'nobody', 'cwd': self.home} if os.getuid() == 0 else {}
        if self._as:
            shutil.chown(self.home, 'nobody')
        subprocess.run(self.initialise(), check=True, capture_output=True, **self._as)
        self.start()
        return self

    def __exit__(self, *exception):
        self.stop()
        shutil.rmtree(self.home)

    def start(self):
        self.process = start(self.serve(), self.port, self.home / 'log', **self._as)
        wait_for(self._answers)

    def stop(self):
        kill_tree(self.process)

    @contextlib.contextmanager
    def frozen(self):
        self.process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)

    def create_database(self):
        name = unique('db')
        self.execute(f'CREATE DATABASE {name}')
        return self.url(name)

    def _answers(self):
        with contextlib.suppress(sa.exc.OperationalError):
            return self.execute('SELECT 1')

    def execute(self, statement):
        engine = sa.create_engine(
            self.url(self.first), isolation_level='AUTOCOMMIT', poolclass=sa.NullPool
        )
        with engine.connect() as connection:
            return connection.exec_driver_sql(statement)


class MariaDB(_Database):
    first = 'mysql'

    def initialise(self):
        return [
            'mariadb-install-db',
            *self._options(),
            '--auth-root-authentication-method=normal',
        ]

    def serve(self):
        return [
            shutil.which('mariadbd', path=os.defpath + ':/usr/sbin'),
            *self._options(),
            '--bind-address=127.0.0.1',
            f'--port={self.port}',
            f'--socket={self.home}/socket',
            '--innodb-buffer-pool-size=1G',
        ]

    def _options(self):
        # As it starts, a server deletes all temporary tables in its tmpdir.
        return ['--no-defaults', f'--datadir={self.home}/data', f'--tmpdir={self.home}']

    def url(self, name):
        # Three-byte UTF-8, as in the URLs of most Nova deployments.
        return f'mysql+pymysql://root@127.0.0.1:{self.port}/{name}?charset=utf8'


class PostgreSQL(_Database):
    first = 'postgres'

    def initialise(self):
        # ICU's order is not that of code points, which the store must not depend on.
        locale = [
            '--encoding=UTF8',
            '--locale=C.UTF-8',
            '--locale-provider=icu',
            '--icu-locale=en',
        ]
        return [
            self._program('initdb'),
            '--username=postgres',
            *locale,
            self.home / 'data',
        ]

    def serve(self):
        where = ['-h', '127.0.0.1', '-p', str(self.port), '-k', self.home]
        return [self._program('postgres'), '-D', self.home / 'data', *where]

    def _program(self, name):
        return max(glob.glob(f'/usr/lib/postgresql/*/bin/{name}'))

    def url(self, name):
        return f'postgresql+psycopg2://postgres@127.0.0.1:{self.port}/{name}'


@contextlib.contextmanager
def own_nova(sandbox, module, directory, package='tests.support'):
    """Run a nova-api from ``package`` beside the sandbox's; yield its URL."""
    port = free_port()
    command = [sys.executable, '-m', f'{package}.{module}', str(port)]
    environment = {**os.environ, 'OS_NOVA_CONFIG_DIR': str(sandbox.etc)}
    with running(command, port, directory / 'nova.log', env=environment):
        yield f'http://127.0.0.1:{port}'
