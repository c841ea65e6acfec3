"""What someone probably meant by input that is legal, and so is taken as it is."""

import difflib
import re
import shlex
from collections.abc import Collection, Iterable, Iterator

from nova_tags.model import patterns
from nova_tags.model.errors import quoted

_BEFORE_ANOTHER_TAG = re.compile(r'[,;\s]+(?=[^,;=\s]+\s*=)')


def about_tags(tags: Iterable[tuple[str, str]], flag: str = '') -> Iterator[str]:
    """Notice several tags in one argument, and spaces around a key or value."""
    for key, value in tags:
        first, *others = _BEFORE_ANOTHER_TAG.split(value)
        if '=' in first:
            # The value is itself a list of settings, as Cloud Custodian's are.
            first, others = value, []
        pairs = [(key, first), *(other.split('=', 1) for other in others)]
        meant = [
            f'{one_key.strip()}={one_value.strip()}' for one_key, one_value in pairs
        ]
        if meant != [f'{key}={value}']:
            yield (
                f'This is one tag, with the key {quoted(key)} and the value '
                f'{quoted(value)}. {_did_you_mean(flag, meant)}'
            )


def about_keys(keys: Iterable[str], flag: str = '') -> Iterator[str]:
    """Notice a value, a list or spaces where one key belongs."""
    for key in keys:
        if (meant := _keys_within(key)) and meant != [key]:
            yield f'{quoted(key)} is taken as one key. {_did_you_mean(flag, meant)}'


def about_absent_keys(
    keys: Iterable[str], held: Collection[str], flag: str = ''
) -> Iterator[str]:
    """Name each of the keys that is not among those ``held``, and the likely ones."""
    for key in keys:
        if key in held:
            continue
        parts = _keys_within(key)
        wanted = patterns.AnyOf(part.casefold() for part in parts)
        meant = sorted(
            held_key for held_key in held if wanted.matches(held_key.casefold())
        )
        meant = meant or difflib.get_close_matches(key, held, n=1, cutoff=0.75)
        sentences = [f'Nothing selected has the key {quoted(key)}.']
        if '=' in key:
            sentences.append('A key is given without its value.')
        if patterns.escape(key) != key:
            sentences.append('Wildcards play no part here.')
        if meant:
            sentences.append(_did_you_mean(flag, meant))
        yield ' '.join(sentences)


def about_twin_keys(keys: Iterable[str], held: Collection[str]) -> Iterator[str]:
    """Notice a new key that differs only in letter case from one that is there."""
    for key in keys:
        twins = sorted(
            held_key for held_key in held if held_key.casefold() == key.casefold()
        )
        if twins and key not in twins:
            yield (
                f'The key {quoted(key)} is set beside {quoted(twins[0])}, '
                'as letter case matters.'
            )


def _keys_within(text: str) -> list[str]:
    keys = (part.partition('=')[0].strip() for part in text.split(','))
    return [key for key in keys if key]


def _did_you_mean(flag: str, arguments: Iterable[str]) -> str:
    words = (f'{flag} {shlex.quote(argument)}'.lstrip() for argument in arguments)
    return f'Did you mean {" ".join(words)} ?'
