"""Calls to Cinder, Glance and Neutron, made as the caller."""

import dataclasses
from collections.abc import Iterator, Mapping
from typing import Any
from urllib import parse

from keystoneauth1 import adapter, exceptions, identity, loading, session
from keystoneauth1.access import service_catalog
from oslo_config import cfg
from oslo_log import log

from nova_tags import conf as options
from nova_tags.model import errors

LOG = log.getLogger(__name__)

PAGE_SIZE = 1000
# Keeps a URL under the usual limit of 8 KiB.
IDS_IN_A_URL = 100

Item = dict[str, Any]
_Errors = tuple[type[exceptions.HttpError], ...]


@dataclasses.dataclass(frozen=True)
class Service:
    name: str
    type: str
    version: str


CINDER = Service('Cinder', 'block-storage', '3')
GLANCE = Service('Glance', 'image', '2')
KEYSTONE = Service('Keystone', 'identity', '3')
NEUTRON = Service('Neutron', 'network', '2')


def open_session(conf: cfg.ConfigOpts) -> session.Session:
    # A healthy service may close an idle connection just as we use it again.
    return loading.load_session_from_conf_options(
        conf, options.GROUP, connect_retries=1
    )


class Remote:
    """The other services, for the length of one request.

    A service that the catalog lacks holds nothing. One that gives no proper answer is
    unavailable, which never means that a resource is gone.
    """

    def __init__(
        self,
        conf: cfg.ConfigOpts,
        http: session.Session,
        auth: identity.BaseIdentityPlugin,
        request_id: str,
    ) -> None:
        self._settings = conf[options.GROUP]
        self._http = http
        self._auth = auth
        self._request_id = request_id
        self._answers: dict[tuple[Service, str], Item | None] = {}

    @property
    def region(self) -> str | None:
        """The configured region or, in a cloud that has only one, that."""
        return self._settings.region_name or min(
            self.public_urls('compute'), default=None
        )

    def public_urls(self, service_type: str) -> dict[str, str]:
        """Return a service's URL in each region of the caller's catalog."""
        endpoints = self._catalog.get_endpoint_data_list(service_type, 'public')
        return {each.region_name or '': each.catalog_url or '' for each in endpoints}

    @property
    def _catalog(self) -> service_catalog.ServiceCatalog:
        return self._auth.get_access(self._http).service_catalog

    def get(self, service: Service, path: str) -> Item | None:
        """Return None for what does not exist or the caller may not see."""
        return self._get(service, path, (exceptions.NotFound, exceptions.Forbidden))

    def probe(self, service: Service, path: str) -> Item | None:
        """Return None only if the service itself says that there is no such thing."""
        if self.catalog_lacks(service):
            raise errors.Unavailable(service.name)
        return self._request(service, path, (exceptions.NotFound,))

    def list(
        self, service: Service, path: str, query: Mapping[str, Any]
    ) -> Iterator[Item]:
        """Yield a collection's items, through all of its pages."""
        collection = path.split('/')[1].replace('-', '_')
        query = {**query, 'limit': PAGE_SIZE}
        while page := self._get(service, f'{path}?{parse.urlencode(query, True)}', ()):
            yield from page[collection]
            links = page.get(f'{collection}_links', [])
            next_url = page.get('next') or next(
                (link['href'] for link in links if link['rel'] == 'next'), None
            )
            if not next_url:
                return
            # Only the marker: the link itself may name a host that we cannot reach.
            query['marker'] = parse.parse_qs(parse.urlsplit(next_url).query)['marker']

    def _get(self, service: Service, url: str, absent: _Errors) -> Item | None:
        if (service, url) not in self._answers:
            self._answers[service, url] = self._request(service, url, absent)
        return self._answers[service, url]

    def _request(self, service: Service, url: str, absent: _Errors) -> Item | None:
        api = adapter.Adapter(
            self._http,
            auth=self._auth,
            service_type=service.type,
            version=service.version,
            interface=self._settings.valid_interfaces,
            region_name=self._settings.region_name,
            additional_headers={'Accept': 'application/json'},
            global_request_id=self._request_id,
        )
        try:
            return api.get(url, raise_exc=True, allow_reauth=False).json()
        except absent as error:
            # A proxy in front of a service that is down may say 404 too, in HTML.
            if error.response is not None and 'json' in error.response.headers.get(
                'Content-Type', ''
            ):
                return None
            raise errors.Unavailable(service.name) from error
        except exceptions.Forbidden:
            raise errors.Forbidden(f"{service.name}'s policy denies this.") from None
        except (exceptions.ClientException, ValueError) as error:
            if self.catalog_lacks(service):
                return None
            LOG.error('%s gave no usable answer: %r', service.name, error)
            raise errors.Unavailable(service.name) from error

    def catalog_lacks(self, service: Service) -> bool:
        catalog = self._catalog
        # A token that came with no catalog at all says nothing about the cloud.
        return bool(catalog.catalog) and not catalog.get_urls(
            service_type=service.type,
            interface=self._settings.valid_interfaces,
            region_name=self._settings.region_name,
        )
