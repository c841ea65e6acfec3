"""Tags as people type them on a command line."""

import argparse
import collections
from collections.abc import Iterable
from typing import Any

from nova_tags.model import errors

# As long as a path can be, and ten times a tag.
MAX_LENGTH = 4096


class StoreOnce(argparse.Action):
    """Refuses an option's second value, where argparse would drop the first."""

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        namespace: argparse.Namespace,
        values: Any,
        option_string: str | None = None,
    ) -> None:
        if getattr(namespace, self.dest) not in (self.default, values):
            raise argparse.ArgumentError(self, 'can be given only once')
        setattr(namespace, self.dest, values)


def refuse_repeats(parser: argparse.ArgumentParser) -> None:
    """Make StoreOnce the action of every option that is added with no other."""
    parser.register('action', None, StoreOnce)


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


def values_by_key(tags: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    values = collections.defaultdict(list)
    for key, value in tags:
        values[key].append(value)
    return values
