"""The native API in this process, with its real service and store.

Only OpenStack is made up: Keystone knows the users that a test has created, and each
type's resources are in memory. ``Cloud`` and ``User`` follow ``tests.support.cloud``.
"""

import configparser
import contextlib
import threading
import types
import uuid
from unittest import mock
from wsgiref import util

import webob.dec
import webob.exc
from cheroot import wsgi
from keystoneauth1 import access, adapter, fixture, service_token, session
from keystoneauth1.identity import v3
from nova.conf import notifications
from oslo_context import context

from nova_tags import client
from nova_tags import conf as options
from nova_tags.api.native import middleware
from nova_tags.backends import nova, server_records, server_states
from nova_tags.jobs import agent
from nova_tags.model import times
from nova_tags.providers import registry
from nova_tags.service import bound_projects, wiring
from tests.support import fake_nova, tag_databases
from tests.support.cloud import unique
from tests.support.fake_providers import FakeProvider

REGION = 'RegionOne'
_IMPLIED_ROLES = ['admin', 'manager', 'member', 'reader']


def _email(user_name):
    return f'{user_name}@example.org'


class _Context(context.RequestContext):
    def can(self, rule, target=None, fatal=True):
        """Nova's own policy is tested against Nova."""
        return True


@contextlib.contextmanager
def running(directory, **settings):
    records = fake_nova.ServerRecords()
    providers = {name: FakeProvider(name) for name in registry.BY_TYPE}
    states = fake_nova.ServerStates(providers['instance'])
    with (
        mock.patch.multiple(
            server_states, **{name: getattr(states, name) for name in states.FUNCTIONS}
        ),
        mock.patch.dict(registry.BY_TYPE, providers),
        mock.patch.object(nova, 'oldest_cell_uuid', lambda: None),
        mock.patch.object(nova, 'cell_uuids', list),
        mock.patch.multiple(
            server_records,
            **{name: getattr(records, name) for name in records.FUNCTIONS},
        ),
        mock.patch.object(bound_projects, 'wait_for_workers', lambda *_: None),
    ):
        cloud = Cloud(directory, providers, records, settings)
        cloud.servers = states
        with cloud.serving():
            yield cloud


class Cloud:
    def __init__(self, directory, providers, records, settings):
        self.server_records = records
        self._settings = settings
        # By the name of their type.
        self.providers = providers
        self.database_file = directory / 'tags.db'
        self._spool = directory / 'spool'
        # By name, which is also each user's token.
        self._tokens = {}
        # Keystone's records, by id.
        self.projects = {}

    @contextlib.contextmanager
    def serving(self):
        server = wsgi.Server(('127.0.0.1', 0), self._application, shutdown_timeout=0)
        # The server takes this long to notice that it is to stop.
        server.expiration_interval = 0.02
        server.prepare()
        self.url = f'http://127.0.0.1:{server.bind_addr[1]}'
        self.admin = self.new_user(self._new_project(), 'admin')
        self.service = self.new_user(self._new_project(), 'service')
        self._build_service(login=self.new_user(self.service.project_id, 'admin').login)
        thread = threading.Thread(target=server.serve)
        thread.start()
        try:
            yield
        finally:
            server.stop()
            thread.join()

    def _build_service(self, login):
        url = f'sqlite:///{self.database_file}?timeout=60'
        groups = {
            options.GROUP: {
                'auth_type': 'v3password',
                **login,
                'spool_directory': self._spool,
                **self._settings,
            },
            options.DATABASE_GROUP: {'connection': url, 'sqlite_synchronous': False},
        }
        file = configparser.ConfigParser()
        file.read_dict(groups)
        path = self.database_file.with_name('nova.conf')
        with path.open('w') as text:
            file.write(text)
        conf = options.outside_nova()
        notifications.register_opts(conf)
        conf([], default_config_files=[str(path)], default_config_dirs=[])
        tag_databases.create(self.database_file)
        self.tag_service = wiring.build(conf)
        # They would outlive the test.
        self.tag_service.periodic_tasks.clear()
        self._filter = middleware.TagFilter(self.tag_service, webob.exc.HTTPNotFound())

    def run_jobs(self, *names, dry_run=False, succeeds=True):
        """Run the agent once, and return what it says."""
        lines = []
        ran = agent.Agent(self.tag_service, names, dry_run).run_once(lines.append)
        assert ran == succeeds, lines
        return '\n'.join(lines)

    def new_member(self):
        return self.new_user(self._new_project(), 'member')

    def new_user(self, project_id, role):
        token = fixture.V3Token(
            user_name=unique(),
            user_domain_id='default',
            project_id=project_id,
            project_name=self.projects[project_id]['name'],
            project_domain_id='default',
        )
        is_implying = role in _IMPLIED_ROLES
        for name in (
            _IMPLIED_ROLES[_IMPLIED_ROLES.index(role) :] if is_implying else [role]
        ):
            token.add_role(name)
        for service_type, path in [('compute', '/v2.1'), ('identity', '/v3')]:
            url = self.url + path
            token.add_service(service_type).add_standard_endpoints(
                url, url, url, REGION
            )
        self._tokens[token.user_name] = token
        return User(self, token)

    def _new_project(self):
        project_id = uuid.uuid4().hex
        self.projects[project_id] = {'id': project_id, 'name': unique(), 'tags': []}
        return project_id

    def _keystone(self, request):
        if request.path_info == '/v3/auth/tokens':
            name = request.json['auth']['identity']['password']['user']['name']
            answer = webob.Response(status=201, json_body=self._tokens[name])
            answer.headers['X-Subject-Token'] = name
            return answer
        # As in Keystone, only an admin may look users and projects up.
        if 'admin' not in self._tokens[request.headers['X-Auth-Token']].role_names:
            return webob.Response(status=403, json_body={})
        _, _, collection, *wanted_id = request.path_info.split('/')
        users = {
            token.user_id: {'id': token.user_id, 'name': name, 'email': _email(name)}
            for name, token in self._tokens.items()
        }
        records = {'users': users, 'projects': self.projects}[collection]
        if not wanted_id:
            named = [
                record
                for record in records.values()
                if request.GET.get('name') in (None, record['name'])
            ]
            return webob.Response(json_body={collection: named})
        if wanted_id[0] not in records:
            return webob.Response(status=404, json_body={})
        return webob.Response(json_body={collection[:-1]: records[wanted_id[0]]})

    @webob.dec.wsgify
    def _application(self, request):
        if request.environ['PATH_INFO'].startswith('/v3/'):
            return self._keystone(request)
        if util.shift_path_info(request.environ) != 'v2.1':
            return webob.exc.HTTPNotFound()
        request_context = self._authenticate(request)
        answer = request.get_response(self._filter)
        answer.headers['x-openstack-request-id'] = request_context.request_id
        return answer

    def _authenticate(self, request):
        """Do what Keystone's middleware and Nova's do."""
        name = request.headers['X-Auth-Token']
        token = access.create(body=self._tokens[name], auth_token=name)
        more = {}
        if name := request.headers.get('X-Service-Token'):
            service = access.create(body=self._tokens[name])
            more = {
                'service_user_id': service.user_id,
                'service_roles': service.role_names,
            }
        request.environ['keystone.token_auth'] = types.SimpleNamespace(user=token)
        request.environ['nova.context'] = _Context(
            user_id=token.user_id,
            user_name=token.username,
            project_id=token.project_id,
            project_name=token.project_name,
            roles=token.role_names,
            global_request_id=request.headers.get('X-OpenStack-Request-ID'),
            **more,
        )
        return request.environ['nova.context']


class User:
    def __init__(self, cloud, token):
        self.cloud = cloud
        self.token = token
        self.user_id, self.name = token.user_id, token.user_name
        self.project_id, self.project_name = token.project_id, token.project_name
        self.email = _email(self.name)
        self.login = {
            'auth_url': f'{cloud.url}/v3',
            'username': self.name,
            'password': 'any',
            'user_domain_id': 'default',
            'project_id': self.project_id,
        }
        self.session = session.Session(v3.Password(**self.login))
        self.compute = adapter.Adapter(self.session, 'compute', raise_exc=False)
        self.tags = client.Client(self.compute)
        self.identity = types.SimpleNamespace(
            projects=lambda: [
                types.SimpleNamespace(**each) for each in cloud.projects.values()
            ]
        )

    def colleague(self, role):
        return self.cloud.new_user(self.project_id, role)

    def with_service_token(self, service=None):
        service_auth = (service or self.cloud.service).session.auth
        auth = service_token.ServiceTokenAuthWrapper(self.session.auth, service_auth)
        return client.Client(adapter.Adapter(self.session, 'compute', auth=auth))

    def create(self, type_name, tags=None, name=None, shared=False):
        provider = self.cloud.providers[type_name]
        made = provider.add(
            self.project_id,
            shared=shared,
            name=name or unique(),
            creator_id=self.user_id,
        )
        if tags:
            self.tags.update(type_name, made, tags)
        return made

    def create_metered(
        self, type_name, size, tags=None, name=None, start=None, end=None
    ):
        """Only a server can be given an end."""
        made, start = self.create(type_name, tags, name), start or times.now()
        if type_name == 'instance':
            self.cloud.server_records.add(self.project_id, made, start, end, size, name)
        else:
            self.cloud.providers[type_name].sizes[made] = (start, size)
        return made

    def delete(self, type_name, resource_id):
        del self.cloud.providers[type_name].existing[resource_id]

    def create_server(self, tags=None, name=None):
        return self.create('instance', tags, name)

    def delete_server(self, server):
        self.delete('instance', server)

    def create_volume(self, name=None):
        return self.create('volume', name=name)

    def create_ports(self, count):
        return [self.create('network-interface') for _ in range(count)]
