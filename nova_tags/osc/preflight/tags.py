"""What the plugin would make of the tags that stock Heat accepted."""

import collections
import json
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

from nova_tags.model import errors, heat, rules
from nova_tags.osc.preflight.template import call, calls, parts

Pairs = list[tuple[str, str]]


def entries(value: Any) -> list[Mapping[str, Any]]:
    """Return the entries of a ``Tags`` property that are written out."""
    listed = value if isinstance(value, list) else []
    return [e for e in listed if isinstance(e, Mapping) and not call(e)[0]]


def omits(written: Any, resolved: Any) -> bool:
    """Tell whether ``Tags`` leaves one out, other than by an ``if`` with one branch."""
    if ('Ref', 'AWS::NoValue') in calls(resolved):
        return True
    has_null = any(
        None in parts(each) for each in [written, *(args for _, args in calls(written))]
    )
    return has_null and None in parts(resolved)


def known_pairs(value: Any) -> Pairs:
    """Leave out a tag whose key is unknown, and count an unknown value as empty."""
    return [
        (_text(each.get('Key')), _text(each.get('Value')))
        for each in entries(value)
        if not parts(each.get('Key'))
    ]


def fault(pairs: Iterable[tuple[str, str]], others: Collection[str] = ()) -> str | None:
    """Return why tags cannot be had, beside those with the ``others`` as keys."""
    tags: dict[str, str] = {}
    for key, value in pairs:
        if tags.setdefault(key, value) != value:
            return f'The tag {errors.quoted(key)} is given twice, with different values'
    try:
        if reserved := rules.Edit(tags).reserved_keys:
            raise errors.ReservedKey(reserved[0])
        rules.check_count({**dict.fromkeys(others), **tags})
    except errors.TagError as error:
        return str(error)
    return None


def metering_fault(pairs: Pairs) -> str | None:
    for key, value in pairs:
        if heat.is_unfit_metering_tag(key, value):
            return f'The tag {errors.quoted(key)} does not suit metadata'
    return None


def of_stack(stack_tags: Iterable[str]) -> dict[str, str]:
    return dict(filter(None, map(heat.parse_stack_tag, stack_tags)))


def skipped(
    stack_tags: Iterable[str], own: Collection[str], has_copies: bool
) -> Iterator[str]:
    """Say which stack tags a resource with the ``own`` keys would not get in full."""
    by_key = collections.defaultdict(list)
    for tag in sorted(stack_tags):
        if (pair := heat.parse_stack_tag(tag)) and pair.key not in own:
            by_key[pair.key].append((tag, pair.value))
    taken = list(own)
    for key, written in by_key.items():
        name = ' and '.join(errors.quoted(tag) for tag, _ in written)
        pairs = [(key, value) for _, value in written]
        if reason := fault(pairs, taken):
            yield f'The stack tag {name} is skipped. {reason}'
            continue
        taken.append(key)
        if has_copies and metering_fault(pairs):
            yield f'The stack tag {name} does not suit metadata, so is not copied there'


def _text(value: Any) -> str:
    if value is None or parts(value):
        return ''
    return value if isinstance(value, str) else json.dumps(value)
