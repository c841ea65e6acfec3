"""What the tag commands share."""

import argparse
from collections.abc import Iterable, Sequence
from typing import Any

from osc_lib.command import command

from nova_tags import client
from nova_tags.client import arguments

Table = tuple[Sequence[str], Iterable[Sequence[Any]]]

_FORMULA_STARTS = ('=', '+', '-', '@', '\t', '\r')


class TagCommand(command.Command):
    @property
    def tags(self) -> client.Client:
        clients: Any = self.app.client_manager
        return client.Client(clients.sdk_connection.compute)


class TagLister(TagCommand, command.Lister):
    def produce_output(
        self, parsed_args: argparse.Namespace, column_names: Any, data: Any
    ) -> int:
        rows = [[as_text(cell, parsed_args.formatter) for cell in row] for row in data]
        return super().produce_output(parsed_args, column_names, rows)


def as_text(cell: Any, formatter: str) -> Any:
    """Keep a tag from acting as a spreadsheet's formula or a terminal's command."""
    if not isinstance(cell, str):
        return cell
    if formatter == 'csv' and cell.startswith(_FORMULA_STARTS):
        return f"'{cell}"
    if formatter == 'table':
        return ''.join(c if c.isprintable() else ascii(c)[1:-1] for c in cell)
    return cell


def add_types(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        '--type',
        metavar='<type>',
        action='append',
        help='Only this type of resource, such as instance or volume (repeatable)',
    )


def add_selector(parser: argparse.ArgumentParser, prefix: str = '') -> None:
    group = parser.add_argument_group(
        'filters',
        'Values take the wildcards * and ?. Values of one key are alternatives.',
    )
    for flag, field, wording in [
        ('tag', 'tags', 'with this tag'),
        ('tag-key', 'keys', 'with a tag of this key, or of any of these'),
        ('not-tag', 'not_tags', 'without this tag'),
        ('not-tag-key', 'not_keys', 'without a tag of this key'),
    ]:
        is_key = flag.endswith('key')
        group.add_argument(
            f'--{prefix}{flag}',
            dest=f'selector_{field}',
            metavar='<key>' if is_key else '<key=value>',
            type=str if is_key else arguments.tag,
            action='append',
            default=[],
            help=f'Only those {wording} (repeatable)',
        )


def selector(parsed_args: argparse.Namespace) -> client.Selector:
    return client.Selector(
        arguments.alternatives(parsed_args.selector_tags),
        parsed_args.selector_keys,
        arguments.alternatives(parsed_args.selector_not_tags),
        parsed_args.selector_not_keys,
    )
