"""Tags as people type them on a command line."""

import argparse
import collections
from collections.abc import Iterable

from nova_tags.model import errors


def tag(text: str) -> tuple[str, str]:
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
