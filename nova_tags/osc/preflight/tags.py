"""Reads a ``Tags`` property in which some functions may still be unresolved."""

from collections.abc import Mapping
from typing import Any

from nova_tags.model import errors, heat, heat_functions, heat_tags
from nova_tags.model.heat_functions import as_call, calls, children


def entries(value: Any) -> list[Mapping[str, Any]]:
    """Return the entries that are written out."""
    if not isinstance(value, list):
        return []
    return [
        entry for entry in value if isinstance(entry, Mapping) and not as_call(entry)
    ]


def omits_entry(written: Any, resolved: Any) -> bool:
    """Tell whether a tag is left out, other than by an ``if`` with one branch."""
    if heat_functions.NO_VALUE in calls(resolved):
        return True
    written_lists = [written, *(call.args for call in calls(written))]
    has_written_null = any(None in children(items) for items in written_lists)
    return has_written_null and None in children(resolved)


def known_pairs(value: Any) -> heat_tags.Pairs:
    """Leave out a tag whose key is unknown, and count an unknown value as empty."""
    return [
        (entry.get(heat.KEY), _known_or_empty(entry.get(heat.VALUE)))
        for entry in entries(value)
        if not children(entry.get(heat.KEY))
    ]


def validation_error(pairs: heat_tags.Pairs, has_metadata: bool = False) -> str | None:
    """Return why the plugin would refuse these tags, if it would."""
    try:
        tags = heat_tags.parse(pairs)
    except errors.TagError as error:
        return str(error)
    if has_metadata and (unfit := heat_tags.unfit_metering_keys(tags)):
        return f'The tag {errors.quoted(unfit[0])} does not suit metadata'
    return None


def _known_or_empty(value: Any) -> Any:
    return '' if children(value) else value
