"""What ``nova-tags-status upgrade check`` looks at."""

import configparser
import importlib.metadata
from typing import Any

from keystoneauth1 import adapter, exceptions, loading
from oslo_config import cfg
from oslo_upgradecheck.upgradecheck import Code, Result, UpgradeCommands

from nova_tags import conf as options
from nova_tags.client import service_login
from nova_tags.model import errors
from nova_tags.store import database

NOVA_VERSIONS = ('33', '34')
_URL_MAP = 'composite:osapi_compute'
_COMPUTE_PIPELINES = (
    'composite:openstack_compute_api_v21',
    'composite:openstack_compute_api_v21_legacy_v2_compatible',
)
_NOT_FOR_EC2 = ('request_log', 'faultwrap', 'sizelimit', 'authtoken', 'keystonecontext')


def _failure(cure: str) -> Result:
    return Result(Code.FAILURE, cure)


class Checks(UpgradeCommands):
    display_title = 'nova-tags install check'

    def __init__(self, conf: cfg.ConfigOpts) -> None:
        super().__init__()
        self._conf = conf

    def _nova_version(self) -> Result:
        try:
            version = importlib.metadata.version('nova')
        except importlib.metadata.PackageNotFoundError:
            return _failure(
                "Nova is not here. Install nova-tags into nova-api's environment."
            )
        if version.partition('.')[0] not in NOVA_VERSIONS:
            supported = ' or '.join(NOVA_VERSIONS)
            return _failure(
                f'Nova {version} is not supported. Use Nova {supported}, or a '
                f'nova-tags release that supports yours.'
            )
        return Result(Code.SUCCESS)

    def _paste(self) -> configparser.ConfigParser:
        paste = configparser.ConfigParser(interpolation=None, strict=False)
        paste.read(
            self._conf.paste_config or self._conf.find_file('api-paste.ini') or []
        )
        return paste

    def _filter(self) -> Result:
        paste = self._paste()
        if not paste.sections():
            return _failure(
                "Nova's api-paste.ini was not found. Name it with --paste-config."
            )
        if not (ours := _sections_using(paste, 'native')):
            return _failure(
                'Add [filter:ec2_tags], with "use = egg:nova-tags#native", to '
                'api-paste.ini.'
            )
        for section in filter(paste.has_section, _COMPUTE_PIPELINES):
            steps = paste.get(section, 'keystone', fallback='').split()
            if not ours.intersection(steps[-2:-1]) or 'keystonecontext' not in steps:
                problem = (
                    'is in the wrong place in'
                    if ours & set(steps)
                    else 'is missing from'
                )
                return _failure(
                    f'The filter {problem} [{section}]. Put {min(ours)} after '
                    f'keystonecontext, just before osapi_compute_app_v21.'
                )
        return Result(Code.SUCCESS)

    def _ec2_endpoint(self) -> Result:
        paste = self._paste()
        apps = _sections_using(paste, 'ec2')
        mounted = paste[_URL_MAP].values() if _URL_MAP in paste else ()
        for name in mounted:
            steps = paste.get(f'pipeline:{name}', 'pipeline', fallback=name).split()
            if apps.intersection(steps[-1:]):
                if harmful := [each for each in steps if each in _NOT_FOR_EC2]:
                    return _failure(
                        f'Take {", ".join(harmful)} out of [pipeline:{name}].'
                    )
                return Result(Code.SUCCESS)
        return _failure(
            'Map /services/Cloud, in [composite:osapi_compute], to a pipeline that '
            'ends in an app with "use = egg:nova-tags#ec2".'
        )

    def _schema(self) -> Result:
        try:
            current, needed = database.Database.from_config(self._conf).revisions()
        except (errors.Unavailable, cfg.Error) as error:
            return _failure(f'{error} Check [ec2_tags_database] connection.')
        if current != needed:
            return _failure(
                f'The schema is at {current or "nothing"}, not {needed}. '
                f'Run "nova-tags-manage db sync".'
            )
        return Result(Code.SUCCESS)

    def _nova_login(self) -> Result:
        return self._has_role(self._conf, 'Nova', ('service', 'admin'))

    def _heat_login(self) -> Result:
        if not self._conf.heat_config_file:
            return Result(
                Code.SUCCESS, 'Not checked. To check it, give --heat-config-file.'
            )
        heat = cfg.ConfigOpts()
        options.register(heat)
        heat(
            [], default_config_files=self._conf.heat_config_file, default_config_dirs=[]
        )
        return self._has_role(heat, 'Heat', ('service',))

    def _has_role(
        self, conf: cfg.ConfigOpts, host: str, roles: tuple[str, ...]
    ) -> Result:
        try:
            token = self._token(conf)
        except exceptions.ClientException as error:
            return _failure(
                f"{host}'s service user cannot log in: {error} Check its "
                f'[keystone_authtoken].'
            )
        if not set(roles).intersection(token.role_names):
            return _failure(
                f'{host}\'s service user lacks its role. Run "openstack role add '
                f'--user {token.user_id} --project {token.project_id} service".'
            )
        return Result(Code.SUCCESS)

    def _catalog(self) -> Result:
        try:
            catalog = self._token(self._conf).service_catalog
        except exceptions.ClientException:
            return Result(Code.WARNING, 'Not checked: the service user cannot log in.')
        if not catalog.get_urls(
            'ec2', region_name=self._conf[options.GROUP].region_name
        ):
            return _failure(
                'Run "openstack service create --name nova-tags ec2", and give it a '
                'public endpoint that ends in /services/Cloud.'
            )
        return Result(Code.SUCCESS)

    def _heat_plugin(self) -> Result:
        settings = self._conf[options.GROUP]
        heat = adapter.Adapter(
            self._session(self._conf),
            service_type='orchestration',
            interface=settings.valid_interfaces,
            region_name=settings.region_name,
        )
        try:
            schema = heat.get('/resource_types/OS::Nova::Server').json()
        except exceptions.EndpointNotFound:
            return Result(Code.SUCCESS, 'This cloud has no Heat.')
        except exceptions.ClientException as error:
            return Result(Code.WARNING, f'Heat could not be asked: {error}')
        if 'ec2_tags' not in schema['properties']:
            return _failure(
                'Add the directory heat_plugins/plugin to plugin_dirs in heat.conf, '
                'and restart heat-engine.'
            )
        return Result(Code.SUCCESS)

    def _session(self, conf: cfg.ConfigOpts) -> Any:
        auth = service_login.load(conf, options.GROUP)
        return loading.load_session_from_conf_options(
            self._conf, options.GROUP, auth=auth
        )

    def _token(self, conf: cfg.ConfigOpts) -> Any:
        session = self._session(conf)
        if not session.auth:
            raise exceptions.MissingAuthPlugin('No auth_type is set.')
        return session.auth.get_access(session)

    _upgrade_checks = (
        ('Nova version', _nova_version),
        ('Native API filter', _filter),
        ('EC2 endpoint', _ec2_endpoint),
        ('Database schema', _schema),
        ("Nova's service user", _nova_login),
        ('Catalog entry', _catalog),
        ('Heat plugin', _heat_plugin),
        ("Heat's service user", _heat_login),
    )


def _sections_using(paste: configparser.ConfigParser, entry_point: str) -> set[str]:
    return {
        section.partition(':')[2]
        for section in paste.sections()
        if paste.get(section, 'use', fallback='').replace('_', '-')
        == f'egg:nova-tags#{entry_point}'
    }
