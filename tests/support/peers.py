"""The retired ec2-api and moto, each from PyPI in a venv of its own."""

import contextlib
import http.server
import pathlib
import subprocess
import sys
import threading

import sqlalchemy as sa

from nova_tags.sandbox import config
from tests.support import servers

HOME = pathlib.Path(__file__).parents[2] / '.bench'
REQUIREMENTS = {
    # As of its release: it does not run on later libraries.
    'ec2api': [
        '--exclude-newer=2023-10-15',
        'ec2-api==17.0.0',
        'SQLAlchemy<2',
        'setuptools<70',
        'PyMySQL',
    ],
    'moto': ['moto[ec2,server]==5.2.7'],
}
EC2_API_CONF = """[DEFAULT]
ec2api_listen = 127.0.0.1
ec2api_listen_port = {port}
ec2api_workers = 1
api_paste_config = {paste}
keystone_ec2_tokens_url = http://127.0.0.1:{relay}/v3/ec2tokens
cinder_service_type = block-storage
disable_ec2_classic = false
[database]
connection = {database}
[keystone_authtoken]
{login}"""
# Its wheel has no paste file.
EC2_API_PASTE = """[pipeline:ec2api]
pipeline = faults auth request executor
[filter:faults]
paste.filter_factory = ec2api.api:FaultWrapper.factory
[filter:auth]
paste.filter_factory = ec2api.api:EC2KeystoneAuth.factory
[filter:request]
paste.filter_factory = ec2api.api:Requestify.factory
[app:executor]
paste.app_factory = ec2api.api:Executor.factory
"""


def install(name):
    uv, venv = pathlib.Path(sys.executable).with_name('uv'), HOME / name
    subprocess.run(
        [uv, 'venv', '-q', '--allow-existing', '-p', sys.executable, venv], check=True
    )
    subprocess.run(
        [uv, 'pip', 'install', '-q', '-p', venv, *REQUIREMENTS[name]], check=True
    )
    return venv / 'bin'


@contextlib.contextmanager
def _token_relay(cloud):
    """ec2-api has Keystone check signatures with no token, which Keystone refuses."""

    class Relay(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            answer = cloud.service.sdk.session.post(
                cloud.sandbox.url('keystone') + self.path,
                data=self.rfile.read(int(self.headers['Content-Length'])),
                headers={'Content-Type': 'application/json'},
                raise_exc=False,
            )
            self.send_response(answer.status_code)
            self.send_header(
                'X-Subject-Token', answer.headers.get('X-Subject-Token', '')
            )
            self.end_headers()
            self.wfile.write(answer.content)

        def log_message(self, *arguments):
            pass

    with http.server.ThreadingHTTPServer(('127.0.0.1', 0), Relay) as relay:
        threading.Thread(target=relay.serve_forever).start()
        try:
            yield relay.server_port
        finally:
            relay.shutdown()


@contextlib.contextmanager
def ec2_api(cloud, database_url, directory):
    """Yield its URL."""
    programs, port = install('ec2api'), servers.free_port()
    conf, paste = directory / 'ec2api.conf', directory / 'ec2api-paste.ini'
    paste.write_text(EC2_API_PASTE)
    with _token_relay(cloud) as relay:
        login = config.render(cloud.sandbox, 'login.inc')
        conf.write_text(
            EC2_API_CONF.format(
                port=port, paste=paste, relay=relay, database=database_url, login=login
            )
        )
        option = f'--config-file={conf}'
        subprocess.run(
            [programs / 'ec2-api-manage', option, 'db_sync'],
            check=True,
            capture_output=True,
        )
        with servers.running(
            [programs / 'ec2-api', option], port, directory / 'ec2api.log'
        ):
            yield f'http://127.0.0.1:{port}/'


def ec2_api_ids(database_url):
    """Map UUIDs to the ids that ec2-api has given them."""
    with sa.create_engine(database_url, poolclass=sa.NullPool).connect() as connection:
        return dict(connection.exec_driver_sql('SELECT os_id, id FROM items').all())


@contextlib.contextmanager
def moto(directory):
    """Yield its URL."""
    port = servers.free_port()
    command = [install('moto') / 'moto_server', '-H', '127.0.0.1', '-p', str(port)]
    with servers.running(command, port, directory / 'moto.log'):
        yield f'http://127.0.0.1:{port}/'
