"""What an api-paste.ini makes nova-api serve, found by following its URL map."""

import configparser
import dataclasses
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from nova_tags.model import errors

URL_MAP = 'osapi_compute'
EC2_PATH = '/services/Cloud'

# PasteDeploy's prefixes of sections.
APP = ('app', 'application', 'composite', 'composit', 'pipeline', 'filter-app')
FILTER = ('filter',)
# A name with one of these prefixes is a factory, and needs no section.
_FACTORY_SCHEMES = ('egg:', 'call:')

# Parts are known by their factories, since an operator may give them any name.
NATIVE_FILTER = r'egg:nova[-_]tags#native$|nova_tags\.api\.native\.middleware:'
METADATA_FILTER = r'egg:nova[-_]tags#metadata$|nova_tags\.api\.metadata\.'
EC2_APP = r'egg:nova[-_]tags#ec2$|nova_tags\.api\.aws\.app:'
METRICS_APP = r'egg:nova[-_]tags#metrics$'
PROXY_HEADERS = 'http_proxy_to_wsgi|HTTPProxyToWSGI'
CORS = r'[.#]cors\b'
_COMPUTE_APP = 'APIRouterV21'
_METADATA_APP = 'MetadataRequestHandler'
CONTEXT_FILTER = 'KeystoneContext'
_HARMFUL_TO_EC2 = (
    f'RequestLog|FaultWrapper|SizeLimiter|#sizelimit|auth_token|{CONTEXT_FILTER}'
)


class PasteError(errors.InvalidInput):
    """The file is not as it has to be. The message says what to do."""


class Option(NamedTuple):
    section: str
    key: str


@dataclasses.dataclass(frozen=True)
class Route:
    path: str
    filters: tuple[str, ...]
    app: str
    # The options that lead to the app. The first is in the URL map.
    options: tuple[Option, ...]

    @property
    def last_option(self) -> Option:
        return self.options[-1]


def read(path: Path) -> str:
    try:
        return path.read_bytes().decode()
    except (OSError, UnicodeError) as error:
        raise PasteError(f'The file cannot be read: {error}.') from None


def section_name(section: str) -> str:
    """Return "cors" for "filter:cors"."""
    _, _, name = section.partition(':')
    return name.strip()


class PasteFile:
    def __init__(self, text: str) -> None:
        # As PasteDeploy reads it, but [DEFAULT] holds no routes.
        self._file = configparser.ConfigParser(interpolation=None, default_section='')
        self._file.optionxform = str  # type: ignore[assignment,method-assign]
        try:
            self._file.read_string(text, 'the file')
        except configparser.Error as error:
            # Not the line itself, which in another kind of file may be a secret.
            cause = str(error).splitlines()[0].rstrip('. ')
            if bad_lines := getattr(error, 'errors', None):
                line_number, _ = bad_lines[0]
                cause += f', line {line_number}'
            raise PasteError(
                f'The service could not read it either: {cause}.'
            ) from None

    def section(self, kinds: tuple[str, ...], name: str) -> str | None:
        for section in self._sections(kinds):
            if section_name(section) == name:
                return section
        return None

    def names(self, kinds: tuple[str, ...], factory: str) -> list[str]:
        """Return the names of the parts whose factory matches a pattern."""
        names = [section_name(section) for section in self._sections(kinds)]
        return [name for name in names if self._has_factory(kinds, name, factory)]

    def matching_filters(self, names: Iterable[str], factory: str) -> list[str]:
        return [name for name in names if self._has_factory(FILTER, name, factory)]

    def url_map(self) -> str:
        section = self.section(APP, URL_MAP)
        if not (section and self._has_factory(APP, URL_MAP, 'urlmap')):
            raise PasteError(
                f"It has no URL map [composite:{URL_MAP}]. Is it Nova's or Cinder's?"
            )
        return section

    def pipelines(self) -> dict[Option, list[str]]:
        """Return every list of filters that ends in an app, served or not."""
        return {
            Option(section, key): value.split()
            for section in self._sections(APP)
            for key, value in self._file[section].items()
            if key in ('pipeline', 'keystone', 'keystone_nolimit', 'noauth2')
        }

    def routes(self) -> list[Route]:
        self.url_map()
        return list(self._follow(Route(path='', filters=(), app=URL_MAP, options=())))

    def compute_routes(self) -> list[Route]:
        return self.routes_to(_COMPUTE_APP)

    def check_compute_routes(self) -> None:
        routes = self.compute_routes()
        if not routes:
            raise PasteError(
                f"No route of [{self.url_map()}] leads to Nova's {_COMPUTE_APP}. "
                f'Name the file that nova-api loads.'
            )
        for route in routes:
            if not self.matching_filters(route.filters, CONTEXT_FILTER):
                raise PasteError(
                    f'[{route.last_option.section}] serves the compute API without '
                    f"Nova's keystonecontext filter, which nova-tags needs. Add it."
                )

    def routes_to(self, factory: str) -> list[Route]:
        return [
            route
            for route in self.routes()
            if self._has_factory(APP, route.app, factory)
        ]

    def ec2_routes(self) -> list[Route]:
        return self.routes_to(EC2_APP)

    def routes_without_filter(self) -> list[Route]:
        return [
            route
            for route in self.compute_routes()
            if not self.matching_filters(route.filters, NATIVE_FILTER)
        ]

    def metadata_pipelines(self) -> dict[Option, bool]:
        """Map each pipeline of Nova's metadata app to whether it has our filter."""
        return {
            option: any(
                self._has_factory(FILTER, name, METADATA_FILTER) for name in steps
            )
            for option, steps in self.pipelines().items()
            if steps and self._has_factory(APP, steps[-1], _METADATA_APP)
        }

    def check_filter(self) -> None:
        self.check_compute_routes()
        for route in self.compute_routes():
            ours = self.matching_filters(route.filters, NATIVE_FILTER)
            section = route.last_option.section
            if not ours:
                raise PasteError(
                    f'The filter is missing from [{section}]. Run "nova-tags-manage '
                    f'install" on the file, and restart nova-api.'
                )
            if ours != [route.filters[-1]]:
                raise PasteError(
                    f'The filter is in the wrong place in [{section}]. Put {ours[0]} '
                    f'there once, after keystonecontext and just before {route.app}.'
                )

    def check_ec2_endpoint(self) -> None:
        if not (routes := self.ec2_routes()):
            raise PasteError(
                f'[{self.url_map()}] has no route to the EC2 endpoint. Run '
                f'"nova-tags-manage install" on the file, and restart nova-api.'
            )
        for route in routes:
            section = route.last_option.section
            if harmful := self.matching_filters(route.filters, _HARMFUL_TO_EC2):
                raise PasteError(f'Take {", ".join(harmful)} out of [{section}].')
            if not self.matching_filters(route.filters, PROXY_HEADERS):
                raise PasteError(
                    f'Put http_proxy_to_wsgi before {route.app} in a pipeline for '
                    f'{route.path}. Behind a proxy no signature matches without it.'
                )

    def _follow(self, route: Route) -> Iterator[Route]:
        """Yield the routes that remain once ``route.app`` is resolved to real apps."""
        if len(set(route.options)) < len(route.options):
            raise PasteError(f'[{route.last_option.section}] leads back to itself.')
        for name in route.filters:
            self._require(FILTER, name, route)
        section = self._require(APP, route.app, route)
        if not section:
            yield route
            return
        if section.startswith('filter-app:'):
            raise PasteError(f'[{section}] cannot be followed. Make it a pipeline.')
        values = self._file[section]
        if 'pipeline' in values:
            yield from self._follow_option(route, Option(section, 'pipeline'))
        elif 'keystone' in values:
            yield from self._follow_option(route, Option(section, 'keystone'))
        elif 'use' in values and not values['use'].startswith(_FACTORY_SCHEMES):
            yield from self._follow_option(route, Option(section, 'use'))
        elif self._has_factory(APP, route.app, 'urlmap'):
            for key in values:
                if key.startswith(('/', 'domain ', 'port ')):
                    path = key.rstrip('/')
                    yield from self._follow_option(route, Option(section, key), path)
        else:
            yield route

    def _follow_option(
        self, route: Route, option: Option, path: str = ''
    ) -> Iterator[Route]:
        *filters, app = self._file[option.section][option.key].split() or ['']
        return self._follow(
            Route(
                path=route.path + path,
                filters=(*route.filters, *filters),
                app=app,
                options=(*route.options, option),
            )
        )

    def _require(self, kinds: tuple[str, ...], name: str, route: Route) -> str | None:
        section = self.section(kinds, name)
        if not (section or name.startswith(_FACTORY_SCHEMES)):
            raise PasteError(
                f'The route {route.path or "/"} needs {name!r}, which this file does '
                f'not define. Give it a section here.'
            )
        return section

    def _sections(self, kinds: tuple[str, ...]) -> Iterator[str]:
        for section in self._file.sections():
            kind, _, _ = section.partition(':')
            if kind in kinds:
                yield section

    def _has_factory(self, kinds: tuple[str, ...], name: str, factory: str) -> bool:
        section = self.section(kinds, name)
        values = self._file[section] if section else {'use': name}
        return any(
            re.search(factory, value)
            for key, value in values.items()
            if key == 'use' or key.startswith('paste.')
        )
