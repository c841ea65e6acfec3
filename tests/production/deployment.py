"""The sandbox's services, deployed as an operator would.

Nova and Heat are on MariaDB, and Nova talks through RabbitMQ. HAProxy ends TLS for
Keystone and, at /compute, for nova-api under uWSGI. The files in ``etc/`` are added to
the stock configuration, and none has an option of ours.
"""

import contextlib
import os
import pathlib
import shutil
import subprocess
import sys
from importlib import resources

import jinja2
import trustme
import yaml

from nova_tags.sandbox import clients, cloud, config, layout
from tests.production import other_region
from tests.support import servers

PROGRAMS = pathlib.Path(sys.executable).parent
SERVICES = [name for name in layout.SERVICES if name != 'aodh']

_templates = jinja2.Environment(
    loader=jinja2.PackageLoader('tests.production', 'etc'),
    undefined=jinja2.StrictUndefined,
    keep_trailing_newline=True,
)


class ProxiedSandbox(layout.Sandbox):
    @property
    def proxy_port(self):
        return self.first_port + len(layout.APIS)

    @property
    def uwsgi_port(self):
        return self.proxy_port + 1

    @property
    def ca_file(self):
        return str(self.etc / 'ca.pem')

    def url(self, api):
        proxy = f'https://{layout.HOST}:{self.proxy_port}'
        return {'keystone': proxy, 'nova': f'{proxy}/compute'}.get(
            api, super().url(api)
        )


def uwsgi(sandbox, port, log, *options, **variables):
    """Run a nova-api for the length of a ``with``. Early requests wait for it."""
    command = [
        PROGRAMS / 'uwsgi',
        f'--http-socket={layout.HOST}:{port}',
        '--module=nova.wsgi.osapi_compute:application',
        f'--virtualenv={sys.prefix}',
        *('--master', '--lazy-apps', '--need-app', '--enable-threads'),
        '--buffer-size=65535',
        '--add-header=Connection: close',
        *options,
    ]
    environment = {
        'PATH': os.defpath,
        'LC_ALL': 'C.UTF-8',
        'OS_NOVA_CONFIG_DIR': str(sandbox.etc),
        **variables,
    }
    return servers.running(command, port, log, env=environment)


class Deployment(cloud.Launch):
    def __init__(self, sandbox):
        super().__init__(sandbox, SERVICES, print, sync_tag_store=True)
        self.sandbox = sandbox
        for directory in ('etc', 'log', 'run', 'broker'):
            (sandbox.root / directory).mkdir()
        self.broker = servers.RabbitMQ(sandbox.root / 'broker')
        self.other_region = other_region.OtherRegion()
        self._started = contextlib.ExitStack()

    @contextlib.contextmanager
    def running(self):
        with self._started as started:
            started.enter_context(self.other_region.running())
            started.enter_context(self.broker.running())
            mariadb = started.enter_context(servers.MariaDB())
            self.databases = {
                name: mariadb.create_database()
                for name in ('api', 'cell0', 'cell1', 'heat')
            }
            self._configure()
            started.enter_context(self._proxy())
            started.callback(cloud.down, self.sandbox)
            self.run()
            yield self

    def prepare(self, service):
        if service == 'nova':
            cell0 = f'--database_connection={self.databases["cell0"]}'
            self._manage('nova', 'api_db', 'sync')
            self._manage('nova', 'cell_v2', 'map_cell0', cell0)
            self._manage('nova', 'cell_v2', 'create_cell', '--name=cell1')
            self._manage('nova', 'db', 'sync')
        elif service == 'heat':
            self._manage('heat', 'db_sync')
        else:
            super().prepare(service)

    def serve(self, service):
        super().serve(service)
        sandbox = self.sandbox
        if service == 'keystone':
            keystone = clients.connect(sandbox, 'admin').identity
            identity = keystone.find_service('keystone')
            for each in list(keystone.endpoints(service_id=identity.id)):
                keystone.update_endpoint(each, url=sandbox.url('keystone') + '/v3')
            self.other_region.enter_catalog(keystone)
        elif service == 'nova':
            # The sandbox's own process is left to conduct, schedule and compute.
            log, size = sandbox.log_file('nova-api'), ('--processes=2', '--threads=4')
            self._started.enter_context(uwsgi(sandbox, sandbox.uwsgi_port, log, *size))

    def _configure(self):
        sandbox = self.sandbox
        sandbox.save()
        config.write_stock(sandbox)
        for service in SERVICES:
            with sandbox.config_file(service).open('a') as file:
                file.write(self._render('common.conf'))
                with contextlib.suppress(jinja2.TemplateNotFound):
                    file.write(self._render(f'{service}.conf'))
        clouds_file = sandbox.root / 'clouds.yaml'
        clouds = yaml.safe_load(clouds_file.read_text())
        for each in clouds['clouds'].values():
            each['cacert'] = sandbox.ca_file
        clouds_file.write_text(yaml.safe_dump(clouds))
        install = [PROGRAMS / 'nova-tags-manage', 'install']
        subprocess.run([*install, sandbox.etc / 'api-paste.ini'], check=True)

    def _proxy(self):
        sandbox, authority = self.sandbox, trustme.CA()
        authority.cert_pem.write_to_path(sandbox.ca_file)
        certificate = authority.issue_cert(layout.HOST).private_key_and_cert_chain_pem
        certificate.write_to_path(sandbox.etc / 'proxy.pem')
        settings = sandbox.etc / 'haproxy.cfg'
        settings.write_text(self._render(settings.name))
        haproxy = shutil.which('haproxy', path=os.defpath + ':/usr/sbin')
        return servers.running(
            [haproxy, '-f', settings], sandbox.proxy_port, sandbox.log_file('haproxy')
        )

    def _render(self, template):
        return _templates.get_template(template).render(
            sandbox=self.sandbox,
            broker=self.broker,
            databases=self.databases,
            region=layout.REGION,
            plugin_dir=resources.files('heat_plugins') / 'plugin',
        )

    def _manage(self, service, *arguments):
        settings = f'--config-file={self.sandbox.config_file(service)}'
        command = [PROGRAMS / f'{service}-manage', settings, *arguments]
        subprocess.run(command, check=True)
