"""Puts our parts into Nova's api-paste.ini, and takes them out again."""

import difflib
import os
from collections.abc import Callable
from pathlib import Path

from nova_tags.maintenance import paste
from nova_tags.maintenance.ini_editor import IniEditor
from nova_tags.maintenance.paste import APP, FILTER, Option, PasteError, PasteFile

# The names of the sections that an install adds.
_NATIVE_FILTER_NAME = 'ec2_tags'
_METADATA_FILTER_NAME = 'ec2_tags_metadata'
_EC2_PIPELINE_NAME = 'ec2_tags_endpoint'
_EC2_APP_NAME = 'ec2_tags_app'


def install(text: str) -> str:
    """Add what is missing, whatever names an earlier install by hand has used."""
    original, editor = PasteFile(text), IniEditor(text)
    url_map = original.url_map()
    native_filter = ensure_filter(
        original, editor, paste.NATIVE_FILTER, _NATIVE_FILTER_NAME, 'native'
    )
    ec2_pipeline = _ensure_ec2_pipeline(original, editor)
    if original.metadata_pipelines():
        metadata_filter = ensure_filter(
            original, editor, paste.METADATA_FILTER, _METADATA_FILTER_NAME, 'metadata'
        )

    # Routes can be followed only now that every section of ours is defined.
    with_sections = PasteFile(str(editor))
    if not with_sections.ec2_routes():
        if any(route.path == paste.EC2_PATH for route in with_sections.routes()):
            raise PasteError(f'[{url_map}] serves something else at {paste.EC2_PATH}.')
        editor.add_option(Option(url_map, paste.EC2_PATH), ec2_pipeline)
    with_sections.check_compute_routes()
    for option in {
        route.last_option for route in with_sections.routes_without_filter()
    }:
        if option not in with_sections.pipelines():
            raise PasteError(
                f'[{option.section}] leads to the compute app by "{option.key}", where '
                f'no filter can go. Name the app in the pipeline itself.'
            )
        editor.add_before_last_word(option, native_filter)
    for option, has_filter in with_sections.metadata_pipelines().items():
        if not has_filter:
            editor.add_before_last_word(option, metadata_filter)

    result = PasteFile(str(editor))
    result.check_filter()
    result.check_ec2_endpoint()
    return str(editor)


def ensure_filter(
    file: PasteFile, editor: IniEditor, factory: str, name: str, entry_point: str
) -> str:
    """Return the name of a filter of ours, and add its section if there is none."""
    if existing := file.names(FILTER, factory):
        return min(existing)
    _require_unused(file, FILTER, name)
    editor.add_section(f'filter:{name}', 'use', f'egg:nova-tags#{entry_point}')
    return name


def _ensure_ec2_pipeline(file: PasteFile, editor: IniEditor) -> str:
    """Return the name of the EC2 pipeline, and add it and its app where missing."""
    existing_apps = file.names(APP, paste.EC2_APP)
    app = min(existing_apps, default=_EC2_APP_NAME)
    existing_pipelines = _pipelines_to(file, {app})
    if not existing_pipelines:
        steps = []
        if cors_filters := file.names(FILTER, paste.CORS):
            steps.append(cors_filters[0])
        if proxy_filters := file.names(FILTER, paste.PROXY_HEADERS):
            steps.append(proxy_filters[0])
        else:
            steps.append('egg:oslo.middleware#http_proxy_to_wsgi')
        steps.append(app)
        _require_unused(file, APP, _EC2_PIPELINE_NAME)
        editor.add_section(
            f'pipeline:{_EC2_PIPELINE_NAME}', 'pipeline', ' '.join(steps)
        )
    if not existing_apps:
        _require_unused(file, APP, app)
        editor.add_section(f'app:{app}', 'use', 'egg:nova-tags#ec2')
    return min(existing_pipelines, default=_EC2_PIPELINE_NAME)


def _require_unused(file: PasteFile, kinds: tuple[str, ...], name: str) -> None:
    if section := file.section(kinds, name):
        raise PasteError(f'[{section}] is not what nova-tags needs there. Rename it.')


def uninstall(text: str) -> str:
    original, editor = PasteFile(text), IniEditor(text)
    original.check_compute_routes()
    filters = original.names(FILTER, f'{paste.NATIVE_FILTER}|{paste.METADATA_FILTER}')
    app_factories = f'{paste.EC2_APP}|{paste.METRICS_APP}'
    apps = set(original.names(APP, app_factories))
    while outer_pipelines := _pipelines_to(original, apps) - apps:
        apps |= outer_pipelines

    for route in original.routes_to(app_factories):
        url_map_entries = [option for option in route.options if '/' in option.key]
        editor.remove_option(url_map_entries[-1])
    for option, steps in original.pipelines().items():
        for name in set(steps[:-1]).intersection(filters):
            editor.remove_word(option, name)
    for kinds, names in [(FILTER, filters), (APP, apps)]:
        for name in names:
            if section := original.section(kinds, name):
                editor.remove_section(section)

    result = PasteFile(str(editor))
    has_native_filter = result.routes_without_filter() != result.compute_routes()
    if has_native_filter or any(result.metadata_pipelines().values()):
        raise PasteError('A pipeline names the filter by its egg. Remove it by hand.')
    return str(editor)


def _pipelines_to(file: PasteFile, apps: set[str]) -> set[str]:
    """Return the names of the pipelines that end in one of the apps."""
    return {
        paste.section_name(option.section)
        for option, steps in file.pipelines().items()
        if steps and steps[-1] in apps
    }


def edit(path: Path, change: Callable[[str], str], dry_run: bool) -> str:
    """Change a file, and return the diff."""
    try:
        old = paste.read(path)
        new = change(old)
        if new != old and not dry_run:
            _overwrite(path, old, new)
    except (PasteError, OSError) as error:
        raise PasteError(f'{path} was not changed. {error}') from None
    diff = difflib.unified_diff(
        old.splitlines(), new.splitlines(), str(path), str(path), lineterm=''
    )
    return '\n'.join(diff)


def _overwrite(path: Path, old: str, new: str) -> None:
    """Write in place, to keep the owner, mode and label, and to suit a bind mount."""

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
