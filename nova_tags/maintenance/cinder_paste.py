"""Puts our filter into Cinder's api-paste.ini, checks it, and takes it out again."""

from nova_tags.maintenance import installing, paste
from nova_tags.maintenance.ini_editor import IniEditor
from nova_tags.maintenance.paste import APP, FILTER, Option, PasteError, PasteFile

_FILTER_FACTORY = r'egg:nova[-_]tags#cinder$|nova_tags\.cinder_filter\.'
_FILTER_NAME = 'ec2_tags'
_VOLUME_APP = r'cinder\.api\.v3\.router:APIRouter'


def is_cinders(file: PasteFile) -> bool:
    return bool(file.names(APP, _VOLUME_APP))


def install(text: str) -> str:
    original, editor = PasteFile(text), IniEditor(text)
    name = installing.ensure_filter(
        original, editor, _FILTER_FACTORY, _FILTER_NAME, 'cinder'
    )
    for option, filters in _keystone_pipelines(original).items():
        if not original.matching_filters(filters, _FILTER_FACTORY):
            editor.add_before_last_word(option, name)
    check(PasteFile(str(editor)))
    return str(editor)


def uninstall(text: str) -> str:
    original, editor = PasteFile(text), IniEditor(text)
    for name in original.names(FILTER, _FILTER_FACTORY):
        for option, steps in original.pipelines().items():
            if name in steps[:-1]:
                editor.remove_word(option, name)
        editor.remove_section(original.section(FILTER, name) or '')
    result = PasteFile(str(editor))
    if any(
        result.matching_filters(steps, _FILTER_FACTORY)
        for steps in result.pipelines().values()
    ):
        raise PasteError('A pipeline names the filter by its egg. Remove it by hand.')
    return str(editor)


def check(file: PasteFile) -> None:
    for option, filters in _keystone_pipelines(file).items():
        where = f'"{option.key}" in [{option.section}]'
        ours = file.matching_filters(filters, _FILTER_FACTORY)
        if not ours:
            raise PasteError(
                f'The filter is missing from {where}. Run "nova-tags-manage install" '
                f"on Cinder's file, and restart cinder-api."
            )
        if ours != [filters[-1]]:
            raise PasteError(
                f'The filter is in the wrong place in {where}. Put {ours[0]} there '
                f"once, just before Cinder's app."
            )


def _keystone_pipelines(file: PasteFile) -> dict[Option, list[str]]:
    """Return the filters of each pipeline that serves volumes with Keystone."""
    apps = file.names(APP, _VOLUME_APP)
    found = {
        option: steps[:-1]
        for option, steps in file.pipelines().items()
        if steps
        and steps[-1] in apps
        and file.matching_filters(steps, paste.CONTEXT_FILTER)
    }
    if not found:
        raise PasteError(
            "No pipeline serves Cinder's API with its keystonecontext filter, which "
            'nova-tags needs.'
        )
    return found
