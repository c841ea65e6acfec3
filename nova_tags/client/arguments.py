"""Tags as people type them on a command line."""

import argparse
import collections
from collections.abc import Iterable

from nova_tags.model import errors

# As long as a path can be, and ten times a tag.
MAX_LENGTH = 4096


def check_length(text: str) -> None:
    if len(text) > MAX_LENGTH:
        raise argparse.ArgumentTypeError(
            f'An argument can have at most {MAX_LENGTH:,} characters, but '
            f'{errors.quoted(text)} has {len(text):,}'
        )


def tag(text: str) -> tuple[str, str]:
    check_length(text)
    key, equals, value = text.partition('=')
    if not (key and equals):
        raise argparse.ArgumentTypeError(
            f'{errors.quoted(text)} is not KEY=VALUE (for an empty value, write KEY=)'
        )
    return key, value


def alternatives(tags: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    values = collections.defaultdict(list)
    for key, value in tags:
        values[key].append(value)
    return values


def distinct(tags: Iterable[tuple[str, str]]) -> dict[str, str]:
    given = alternatives(tags)
    for key, values in given.items():
        if len(set(values)) > 1:
            raise errors.InvalidInput(
                f'The tag {errors.quoted(key)} is given twice, with different values'
            )
    return {key: values[0] for key, values in given.items()}
