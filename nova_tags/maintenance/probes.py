"""Asks the running cloud whether the install works. No call changes anything."""

import functools
import importlib.metadata
from typing import Any, NamedTuple

from botocore import auth as aws_auth
from botocore import awsrequest, credentials
from keystoneauth1 import access, adapter, exceptions, session
from oslo_config import cfg
from oslo_context import context

from nova_tags import client, service_login
from nova_tags import conf as options
from nova_tags.backends import cloud, keystone, remote, services
from nova_tags.model import errors

_PLACEHOLDER = 'nova-tags-status'


class CheckFailure(Exception):
    """Something is wrong. The message says how to fix it."""


class CheckWarning(Exception):
    """Something could not be checked, or may be wrong."""


class _Login(NamedTuple):
    auth: Any
    token: access.AccessInfo


class Probes:
    """Each probe raises what it finds, and may return a remark."""

    def __init__(self, conf: cfg.ConfigOpts) -> None:
        self._conf = conf

    def nova_login(self) -> None:
        if isinstance(self._login, CheckFailure):
            raise self._login
        _require_role(self._token, 'Nova', 'service', 'admin')

    def service_login(
        self, conf: cfg.ConfigOpts, service_name: str, *roles: str
    ) -> None:
        _require_role(self._log_in(conf, service_name).token, service_name, *roles)

    def jobs(self) -> dict[str, Any]:
        try:
            return client.Client(self._adapter('compute')).jobs()
        except client.ClientError:
            raise CheckWarning(
                'Not checked: the compute API could not be asked.'
            ) from None

    def region(self) -> None:
        try:
            for service in services.HOLDING_RESOURCES:
                self._remote.require_known_region(service)
        except errors.InvalidInput as error:
            raise CheckFailure(str(error)) from None
        regions = sorted(self._remote.public_urls('compute'))
        if regions and self._remote.region not in regions:
            raise CheckFailure(
                f'The catalog has Nova in {", ".join(regions)}, but by nova.conf its '
                f'region is {self._remote.region or "unknown"}. '
                f'Set [ec2_tags] region_name.'
            )

    def native_api(self) -> str | None:
        tags = client.Client(self._adapter('compute'))
        installed = importlib.metadata.version('nova-tags')
        try:
            running = tags.info()['version']
        except client.NotInstalled:
            raise CheckFailure(
                'The running compute API lacks the filter. Restart every nova-api, and '
                'see that this is the api-paste.ini that they load.'
            ) from None
        except client.ClientError as error:
            raise CheckFailure(
                f'The compute API could not be asked: {error} See that nova-api runs, '
                f"at the catalog's URL, with a CA that [ec2_tags] cafile holds."
            ) from None
        if running != installed:
            raise CheckWarning(
                f'nova-api runs nova-tags {running}, not {installed}. Upgrade and '
                f'restart every nova-api.'
            )
        try:
            list(tags.list('instance', key=_PLACEHOLDER))
        except client.ClientError as error:
            if isinstance(error, client.Refused) and error.status == 403:
                return 'No tag was read: ec2_tags:read does not admit the service user.'
            raise CheckFailure(
                f'nova-api cannot read tags: {error} Run "nova-tags-manage db sync" '
                f"with nova-api's configuration; its log has the cause."
            ) from None
        return None

    def info(self) -> dict[str, Any]:
        """Return what the nova-api process that answers says of itself."""
        try:
            return client.Client(self._adapter('compute')).info()
        except client.ClientError:
            raise CheckWarning(
                'Not checked: the compute API could not be asked.'
            ) from None

    def ec2_url(self) -> str:
        """Return the URL that clients are given."""
        region = self._region()
        urls = self._token.service_catalog.get_urls('ec2', 'public', region)
        if not urls:
            raise CheckFailure(
                f'Run "openstack service create --name nova-tags ec2", and give it a '
                f'public endpoint in {region or "your region"} that ends in '
                f'/services/Cloud.'
            )
        return urls[0] or ''

    def ec2_endpoint(self, url: str) -> None:
        """A made-up key goes as far as Keystone, and comes back as AuthFailure."""
        request = awsrequest.AWSRequest(
            'POST', url, data={'Action': 'DescribeTags', 'Version': '2016-11-15'}
        )
        request.headers['Content-Type'] = 'application/x-www-form-urlencoded'
        key = credentials.Credentials(_PLACEHOLDER, _PLACEHOLDER)
        aws_auth.SigV4Auth(key, 'ec2', self._region() or _PLACEHOLDER).add_auth(request)
        try:
            response = self._session().post(
                url,
                data=request.body,
                headers=dict(request.headers),
                raise_exc=False,
                redirect=False,
            )
        except exceptions.SSLError as error:
            raise CheckWarning(
                f'Not called: {error} Add its CA to [ec2_tags] cafile.'
            ) from None
        except exceptions.ClientException as error:
            raise CheckFailure(
                f"{error} Start nova-api, or correct the catalog's ec2 endpoint."
            ) from None
        if 'x-amzn-RequestId' not in response.headers:
            raise CheckFailure(
                f'What answers {response.status_code} at {url} is not nova-tags. '
                f"Restart every nova-api, or correct the catalog's ec2 endpoint or "
                f"the proxy's route."
            )
        if '<Code>MissingAuthenticationToken<' in response.text:
            raise CheckFailure(
                f'The Authorization header does not reach {url}. Have the proxy pass '
                f'it on; under mod_wsgi, set "WSGIPassAuthorization On".'
            )
        if '<Code>AuthFailure<' not in response.text:
            raise CheckFailure(
                f'{url} answers {response.status_code}, and checks no signature. Fix '
                f'what "Signature checking" finds, and restart nova-api; its log has '
                f'the cause under {response.headers["x-amzn-RequestId"]}.'
            )

    def signatures(self) -> None:
        unknown_key = {'access': _PLACEHOLDER, 'signature': _PLACEHOLDER}
        request_id = context.generate_request_id()
        try:
            keystone.authenticate(self._cloud, unknown_key, request_id, cloud.Budget())
        except errors.BadSignature:
            return
        except errors.TagError as error:
            cause = error.__cause__ or error
            fixes = {
                503: 'Add ec2credential to [auth] methods in keystone.conf, and '
                'restart Keystone.',
                403: "Give Nova's service user the service role, or admit it in "
                "Keystone's policy identity:ec2tokens_validate.",
            }
            fix = fixes.get(
                getattr(cause, 'http_status', 0),
                "See that POST /v3/ec2tokens is served at the catalog's identity URL.",
            )
            raise CheckFailure(f'{fix} Keystone checks no signature: {cause}') from None
        raise CheckFailure(
            "A made-up key was accepted. Check the catalog's identity URL."
        )

    def heat_plugin(self) -> str | None:
        heat = self._adapter('orchestration')
        try:
            schema = heat.get('/resource_types/OS::Nova::Server').json()
        except exceptions.EndpointNotFound:
            return 'This cloud has no Heat.'
        except (exceptions.ClientException, ValueError) as error:
            raise CheckWarning(
                f'Heat could not be asked: {error} See that it runs, and that its '
                f"policy lets Nova's service user read resource types."
            ) from None
        if 'ec2_tags' not in schema.get('properties', ()):
            raise CheckFailure(
                'Add the directory heat_plugins/plugin to plugin_dirs in heat.conf, '
                'and restart heat-engine. If it is there, either [ec2_tags] features '
                'lacks "tags", or the line "nova-tags: the plugin could not be '
                'loaded" in its log has the cause.'
            )
        report = schema.get('support_status', {}).get('message') or ''
        if report.startswith('nova-tags:'):
            raise CheckFailure(
                f'{report} Use a supported Heat and engine, or a nova-tags release '
                f'that supports yours.'
            )
        return None

    def _session(self) -> session.Session:
        return services.open_session(self._conf, *services.KEYSTONE.groups)

    def _log_in(self, conf: cfg.ConfigOpts, service_name: str) -> _Login:
        try:
            if not (auth := service_login.load(conf, options.GROUP)):
                raise exceptions.MissingAuthPlugin('No auth_type is set.')
            return _Login(auth, auth.get_access(self._session()))
        except (exceptions.ClientException, OSError) as error:
            raise CheckFailure(
                f"{service_name}'s service user cannot log in: {error} Check the login "
                f'and the cafile in its [ec2_tags] or, if that has none, '
                f'[keystone_authtoken].'
            ) from None

    @functools.cached_property
    def _login(self) -> _Login | CheckFailure:
        """A failure is kept too, so that a hanging Keystone is waited for once."""
        try:
            return self._log_in(self._conf, 'Nova')
        except CheckFailure as failure:
            return failure

    def _require_login(self) -> _Login:
        if isinstance(self._login, CheckFailure):
            raise CheckWarning('Not checked: the service user cannot log in.')
        return self._login

    @property
    def _token(self) -> access.AccessInfo:
        return self._require_login().token

    @functools.cached_property
    def _cloud(self) -> cloud.Cloud:
        self._require_login()
        return cloud.Cloud(self._conf)

    @functools.cached_property
    def _remote(self) -> remote.Remote:
        request_id = context.generate_request_id()
        return remote.Remote(self._cloud, self._token, request_id, cloud.Budget())

    def _region(self) -> str | None:
        if not self._remote.region and self._remote.public_urls('compute'):
            raise CheckWarning("Not checked: this Nova's region is not known.")
        return self._remote.region

    def _adapter(self, service_type: str) -> adapter.Adapter:
        conf, groups = self._conf, services.KEYSTONE.groups
        interfaces = options.given(conf, 'valid_interfaces', options.GROUP)
        if not interfaces:
            # nova.conf names no interface for Nova itself, so take Keystone's.
            if interface := options.given(conf, 'interface', *groups):
                inherited = [interface]
            else:
                inherited = options.given(conf, 'valid_interfaces', *groups) or []
            interfaces = [*inherited, *conf[options.GROUP].valid_interfaces]
        return adapter.Adapter(
            self._session(),
            service_type,
            auth=self._require_login().auth,
            interface=interfaces,
            region_name=self._region(),
        )


def _require_role(token: access.AccessInfo, service_name: str, *roles: str) -> None:
    if not set(roles).intersection(token.role_names or ()):
        raise CheckFailure(
            f'{service_name}\'s service user lacks its role. Run "openstack role add '
            f'--user {token.user_id} --project {token.project_id} service".'
        )
