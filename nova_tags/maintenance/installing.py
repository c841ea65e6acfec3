"""Puts our parts into Nova's api-paste.ini, and takes them out again."""

import difflib
import os
from collections.abc import Callable
from pathlib import Path

from nova_tags.maintenance import paste
from nova_tags.maintenance.lines import Lines
from nova_tags.maintenance.paste import APP, FILTER, Paste, PasteError, Place

_FILTER, _PIPELINE, _APP = 'ec2_tags', 'ec2_tags_endpoint', 'ec2_tags_app'
_METADATA_FILTER = 'ec2_tags_metadata'


def install(text: str) -> str:
    """Add what is missing, whatever names an earlier install by hand has used."""
    before, lines = Paste(text), Lines(text)
    url_map = before.url_map()

    def add(kinds: tuple[str, ...], section: str, key: str, value: str) -> str:
        name = section.partition(':')[2]
        if taken := before.section(kinds, name):
            raise PasteError(f'[{taken}] is not what nova-tags needs there. Rename it.')
        lines.add_section(section, key, value)
        return name

    our_filter = min(before.names(FILTER, paste.OUR_FILTER), default=None) or add(
        FILTER, f'filter:{_FILTER}', 'use', 'egg:nova-tags#native'
    )
    our_app = min(before.names(APP, paste.OUR_APP), default=None)
    app = our_app or _APP
    pipeline = min(_pipelines_to(before, {app}), default=None)
    if not pipeline:
        cors = before.names(FILTER, paste.CORS)[:1]
        proxy = before.names(FILTER, paste.PROXY_HEADERS)[:1]
        steps = [*cors, *(proxy or ['egg:oslo.middleware#http_proxy_to_wsgi']), app]
        pipeline = add(APP, f'pipeline:{_PIPELINE}', 'pipeline', ' '.join(steps))
    if not our_app:
        add(APP, f'app:{_APP}', 'use', 'egg:nova-tags#ec2')

    if before.metadata_pipelines() and not before.names(
        FILTER, paste.OUR_METADATA_FILTER
    ):
        add(FILTER, f'filter:{_METADATA_FILTER}', 'use', 'egg:nova-tags#metadata')

    defined = Paste(str(lines))
    if not defined.ec2_routes():
        if any(route.path == paste.EC2_PATH for route in defined.routes()):
            raise PasteError(f'[{url_map}] serves something else at {paste.EC2_PATH}.')
        lines.add_option(Place(url_map, paste.EC2_PATH), pipeline)
    for place in {route.places[-1] for route in defined.lacking_filter()}:
        if place not in defined.pipelines():
            raise PasteError(
                f'[{place.section}] leads to the compute app by "{place.key}", where '
                f'no filter can go. Name the app in the pipeline itself.'
            )
        lines.add_before_last_word(place, our_filter)
    for place, has_filter in defined.metadata_pipelines().items():
        if not has_filter:
            name = min(defined.names(FILTER, paste.OUR_METADATA_FILTER))
            lines.add_before_last_word(place, name)

    after = Paste(str(lines))
    after.check_filter()
    after.check_ec2_endpoint()
    return str(lines)


def uninstall(text: str) -> str:
    before, lines = Paste(text), Lines(text)
    before.compute_routes()
    filters = before.names(FILTER, f'{paste.OUR_FILTER}|{paste.OUR_METADATA_FILTER}')
    our_apps = f'{paste.OUR_APP}|{paste.OUR_METRICS}'
    apps = set(before.names(APP, our_apps))
    while more := _pipelines_to(before, apps) - apps:
        apps |= more

    for route in before.routes_to(our_apps):
        in_maps = [place for place in route.places if '/' in place.key]
        lines.remove_option(in_maps[-1])
    for place, steps in before.pipelines().items():
        for name in set(steps[:-1]).intersection(filters):
            lines.remove_word(place, name)
    for kinds, names in [(FILTER, filters), (APP, apps)]:
        for section in filter(None, (before.section(kinds, name) for name in names)):
            lines.remove_section(section)

    after = Paste(str(lines))
    is_left = after.lacking_filter() != after.compute_routes()
    if is_left or any(after.metadata_pipelines().values()):
        raise PasteError('A pipeline names the filter by its egg. Remove it by hand.')
    return str(lines)


def _pipelines_to(file: Paste, apps: set[str]) -> set[str]:
    return {
        place.section.partition(':')[2].strip()
        for place, steps in file.pipelines().items()
        if apps.intersection(steps[-1:])
    }


def edit(path: Path, change: Callable[[str], str], dry_run: bool) -> str:
    """Change a file, and return the difference."""
    try:
        old = paste.read(path)
        new = change(old)
        if new != old and not dry_run:
            _overwrite(path, old, new)
    except (PasteError, OSError) as error:
        raise PasteError(f'{path} was not changed. {error}') from None
    difference = difflib.unified_diff(
        old.splitlines(), new.splitlines(), str(path), str(path), lineterm=''
    )
    return '\n'.join(difference)


def _overwrite(path: Path, old: str, new: str) -> None:
    """In place, which keeps the owner, mode and label, and suits a mounted file."""

    def write(text: str) -> None:
        # Not truncated first, so that the old text still fits a disk that is full.
        with path.open('r+b') as file:
            file.write(text.encode())
            file.truncate()
            os.fsync(file)

    try:
        write(new)
    except OSError:
        write(old)
        raise
