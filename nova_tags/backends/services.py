"""The services that we call, and where Nova's configuration says that they are."""

import dataclasses
import re
import weakref
from typing import Any
from urllib import parse

from keystoneauth1 import access, loading, session
from oslo_config import cfg

from nova_tags import conf as options

# keystoneauth's arguments and their options: whom to trust, and what to present.
_TLS_OPTIONS = (
    {'cacert': 'cafile', 'insecure': 'insecure'},
    {'cert': 'certfile', 'key': 'keyfile'},
)


@dataclasses.dataclass(frozen=True)
class Service:
    name: str
    type: str
    # The version's part of its URLs.
    version: str
    # The groups of nova.conf that describe it.
    groups: tuple[str, ...]
    # One serves all regions, whichever its endpoint is listed in.
    is_global: bool = False
    # Sent with each request, as in 'volume 3.18'.
    microversion: str | None = None


CINDER = Service('Cinder', 'block-storage', 'v3', ('cinder',))
GLANCE = Service('Glance', 'image', 'v2', ('glance',))
NEUTRON = Service('Neutron', 'network', 'v2.0', ('neutron',))
KEYSTONE = Service(
    'Keystone', 'identity', 'v3', (options.AUTHTOKEN_GROUP, 'keystone'), is_global=True
)
# Only for actions. Servers are read in process.
NOVA = Service('Nova', 'compute', 'v2.1', ())
# The install check, which runs without Nova and so without providers, asks about these.
HOLDING_RESOURCES = (CINDER, GLANCE, NEUTRON)


def own_region(conf: cfg.ConfigOpts) -> str | None:
    """Return the region that this Nova is in, if its configuration tells."""
    if ours := conf[options.GROUP].region_name:
        return ours
    # A shared Keystone is often listed in another region, so its groups come last.
    regional = set(options.SERVICE_GROUPS) - set(KEYSTONE.groups)
    named = {_region_in(conf, group) for group in regional} - {None}
    if not named:
        return _region_in(conf, *KEYSTONE.groups)
    return named.pop() if len(named) == 1 else None


def _region_in(conf: cfg.ConfigOpts, *groups: str) -> str | None:
    named = (
        options.given(conf, name, group)
        for group in groups
        for name in ('os_region_name', 'region_name')
    )
    return next(filter(None, named), None)


def open_session(conf: cfg.ConfigOpts, *groups: str) -> session.Session:
    """Trust whom our group says, or else these groups of Nova's, or its login's."""
    places = options.GROUP, *groups, options.AUTHTOKEN_GROUP
    tls: dict[str, Any] = {}
    for related in _TLS_OPTIONS:
        # From one group, or another's "insecure" would undo this one's "cafile".
        for group in places:
            found = {
                argument: options.given(conf, name, group)
                for argument, name in related.items()
            }
            if any(value is not None for value in found.values()):
                tls |= found
                break
    return loading.load_session_from_conf_options(conf, options.GROUP, **tls)


class Location:
    """Finds one service's URL for a token."""

    def __init__(self, conf: cfg.ConfigOpts, service: Service) -> None:
        self._service = service
        groups = service.groups
        self._region = _region_in(conf, options.GROUP, *groups) or own_region(conf)
        self._override = options.given(conf, 'endpoint_override', *groups)
        self._template = options.given(conf, 'endpoint_template', *groups)
        cinders = options.given(conf, 'catalog_info', *groups) or ''
        self._interfaces = (
            options.given(conf, 'valid_interfaces', options.GROUP, *groups)
            or options.given(conf, 'interface', *groups)
            or cinders.rpartition(':')[2]
            or conf[options.GROUP].valid_interfaces
        )
        # For each search, keystoneauth copies the whole catalog, of every region.
        self._urls: weakref.WeakKeyDictionary[access.AccessInfo, str | None] = (
            weakref.WeakKeyDictionary()
        )

    def url(self, token: access.AccessInfo) -> str | None:
        """Return None if the token's catalog lacks the service."""
        if token not in self._urls:
            self._urls[token] = self._search(token)
        return self._urls[token]

    def _search(self, token: access.AccessInfo) -> str | None:
        if self._template:
            return self._versioned(self._template % {'project_id': token.project_id})
        if self._override:
            return self._versioned(self._override)
        found = self._endpoints(token, self._region)
        if self._service.is_global:
            found = found or self._endpoints(token, None)
        # Of several, the first, as Nova itself takes.
        return self._versioned(found[0].catalog_url) if found else None

    def candidate_regions(self, token: access.AccessInfo) -> list[str]:
        """Return the regions that ``url`` has to guess between, if it has to."""
        if self._template or self._override or self._service.is_global:
            return []
        found = token.service_catalog.get_endpoint_data_list(
            self._service.type, region_name=self._region
        )
        regions = sorted({endpoint.region_name or '' for endpoint in found})
        return regions if len(regions) > 1 else []

    def _endpoints(self, token: access.AccessInfo, region: str | None) -> list[Any]:
        return token.service_catalog.get_endpoint_data_list(
            self._service.type, self._interfaces, region
        )

    def _versioned(self, url: str) -> str:
        """Do without keystoneauth's discovery.

        When that fails it falls back to a URL with no version, at which everything is
        "not found".
        """
        parts, version = parse.urlsplit(url), self._service.version
        path = parts.path.rstrip('/')
        if version not in path.split('/'):
            path = re.sub(r'/v[0-9.]+$', '', path) + f'/{version}'
        return parts._replace(path=path).geturl()
