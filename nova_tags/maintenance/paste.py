"""What an api-paste.ini makes nova-api serve, found by following its URL map."""

import configparser
import dataclasses
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from nova_tags.model import errors

URL_MAP = 'osapi_compute'
EC2_PATH = '/services/Cloud'

# PasteDeploy's prefixes of sections.
APP = ('app', 'application', 'composite', 'composit', 'pipeline', 'filter-app')
FILTER = ('filter',)

# Parts are known by their factories, since an operator may give them any name.
OUR_FILTER = r'egg:nova[-_]tags#native$|nova_tags\.[\w.]*native\.middleware:'
OUR_METADATA_FILTER = r'egg:nova[-_]tags#metadata$|nova_tags\.api\.metadata\.'
OUR_APP = r'egg:nova[-_]tags#ec2$|nova_tags\.[\w.]*\.app:'
OUR_METRICS = r'egg:nova[-_]tags#metrics$'
PROXY_HEADERS = 'http_proxy_to_wsgi|HTTPProxyToWSGI'
CORS = r'[.#]cors\b'
_COMPUTE_APP = 'APIRouterV21'
_METADATA_APP = 'MetadataRequestHandler'
_CONTEXT = 'KeystoneContext'
_NOT_FOR_EC2 = f'RequestLog|FaultWrapper|SizeLimiter|#sizelimit|auth_token|{_CONTEXT}'


class PasteError(errors.InvalidInput):
    """The file is not as it has to be. The message says what to do."""


class Place(NamedTuple):
    section: str
    key: str


@dataclasses.dataclass(frozen=True)
class Route:
    path: str
    filters: tuple[str, ...]
    app: str
    # The options that lead to the app, from the URL map's on.
    places: tuple[Place, ...]


def read(path: Path) -> str:
    try:
        return path.read_bytes().decode()
    except (OSError, UnicodeError) as error:
        raise PasteError(f'The file cannot be read: {error}.') from None


class Paste:
    def __init__(self, text: str) -> None:
        # As PasteDeploy reads it, but [DEFAULT] holds no routes.
        self._file = configparser.ConfigParser(interpolation=None, default_section='')
        self._file.optionxform = str  # type: ignore[assignment,method-assign]
        try:
            self._file.read_string(text, 'the file')
        except configparser.Error as error:
            # Not the line itself, which in another kind of file may be a secret.
            cause = str(error).splitlines()[0].rstrip('. ')
            if faulty := getattr(error, 'errors', None):
                cause += f', line {faulty[0][0]}'
            raise PasteError(f'nova-api could not read it either: {cause}.') from None

    def section(self, kinds: tuple[str, ...], name: str) -> str | None:
        return next((s for s, named in self._sections(kinds) if named == name), None)

    def names(self, kinds: tuple[str, ...], factory: str) -> list[str]:
        """Return the names of the parts whose factory matches a pattern."""
        return [n for _, n in self._sections(kinds) if self._is(kinds, n, factory)]

    def url_map(self) -> str:
        section = self.section(APP, URL_MAP)
        if not (section and self._is(APP, URL_MAP, 'urlmap')):
            raise PasteError(
                f"It has no URL map [composite:{URL_MAP}]. Name Nova's api-paste.ini."
            )
        return section

    def pipelines(self) -> dict[Place, list[str]]:
        """Return every list of filters that ends in an app, served or not."""
        return {
            Place(section, key): value.split()
            for section, _ in self._sections(APP)
            for key, value in self._file[section].items()
            if key in ('pipeline', 'keystone', 'noauth2')
        }

    def routes(self) -> list[Route]:
        self.url_map()
        return list(self._follow(Route('', (), URL_MAP, ())))

    def compute_routes(self) -> list[Route]:
        found = [r for r in self.routes() if self._is(APP, r.app, _COMPUTE_APP)]
        if not found:
            raise PasteError(
                f"No route of [{self.url_map()}] leads to Nova's {_COMPUTE_APP}. "
                f'Name the file that nova-api loads.'
            )
        for route in found:
            if not self._filters(route, _CONTEXT):
                raise PasteError(
                    f'[{route.places[-1].section}] serves the compute API without '
                    f"Nova's keystonecontext filter, which nova-tags needs. Add it."
                )
        return found

    def routes_to(self, factory: str) -> list[Route]:
        return [r for r in self.routes() if self._is(APP, r.app, factory)]

    def ec2_routes(self) -> list[Route]:
        return self.routes_to(OUR_APP)

    def lacking_filter(self) -> list[Route]:
        return [r for r in self.compute_routes() if not self._filters(r, OUR_FILTER)]

    def metadata_pipelines(self) -> dict[Place, bool]:
        """Tell of each that ends in Nova's metadata app whether it has our filter."""
        return {
            place: any(self._is(FILTER, name, OUR_METADATA_FILTER) for name in steps)
            for place, steps in self.pipelines().items()
            if steps and self._is(APP, steps[-1], _METADATA_APP)
        }

    def check_filter(self) -> None:
        for route in self.compute_routes():
            ours, section = self._filters(route, OUR_FILTER), route.places[-1].section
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
            section = route.places[-1].section
            if harmful := self._filters(route, _NOT_FOR_EC2):
                raise PasteError(f'Take {", ".join(harmful)} out of [{section}].')
            if not self._filters(route, PROXY_HEADERS):
                raise PasteError(
                    f'Put http_proxy_to_wsgi before {route.app} in a pipeline for '
                    f'{route.path}. Behind a proxy no signature matches without it.'
                )

    def _follow(self, route: Route) -> Iterator[Route]:
        if len(set(route.places)) < len(route.places):
            raise PasteError(f'[{route.places[-1].section}] leads back to itself.')
        for name in route.filters:
            self._require(FILTER, name, route)
        if not (section := self._require(APP, route.app, route)):
            yield route
            return
        options = self._file[section]

        def onward(key: str, path: str = '') -> Iterator[Route]:
            *filters, app = options[key].split() or ['']
            places = *route.places, Place(section, key)
            return self._follow(
                Route(route.path + path, (*route.filters, *filters), app, places)
            )

        if section.startswith('filter-app:'):
            raise PasteError(f'[{section}] cannot be followed. Make it a pipeline.')
        if key := next((k for k in ('pipeline', 'keystone') if k in options), None):
            yield from onward(key)
        elif not re.match('(egg|call):', options.get('use', 'egg:')):
            yield from onward('use')
        elif self._is(APP, route.app, 'urlmap'):
            for path in options:
                if path.startswith(('/', 'domain ', 'port ')):
                    yield from onward(path, path.rstrip('/'))
        else:
            yield route

    def _require(self, kinds: tuple[str, ...], name: str, route: Route) -> str | None:
        section = self.section(kinds, name)
        if not (section or name.startswith(('egg:', 'call:'))):
            raise PasteError(
                f'The route {route.path or "/"} needs {name!r}, which this file does '
                f'not define. Give it a section here.'
            )
        return section

    def _sections(self, kinds: tuple[str, ...]) -> Iterator[tuple[str, str]]:
        for section in self._file.sections():
            kind, _, name = section.partition(':')
            if kind in kinds:
                yield section, name.strip()

    def _filters(self, route: Route, factory: str) -> list[str]:
        return [name for name in route.filters if self._is(FILTER, name, factory)]

    def _is(self, kinds: tuple[str, ...], name: str, factory: str) -> bool:
        section = self.section(kinds, name)
        options = self._file[section] if section else {'use': name}
        return any(
            re.search(factory, value)
            for key, value in options.items()
            if key == 'use' or key.startswith('paste.')
        )
