"""The commands that read."""

import argparse
import collections
from collections.abc import Iterable, Iterator
from typing import Any

from nova_tags.client import dates, hints, records, type_names
from nova_tags.model import errors, filters, patterns
from nova_tags.model.resource_types import INSTANCE
from nova_tags.osc import base


class _TagRows(base.TagLister):
    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        for name in ('key', 'value'):
            parser.add_argument(
                f'--{name}',
                metavar=f'<{name}>',
                action='append',
                help=f'Only this {name}; takes the wildcards * and ? (repeatable)',
            )
        base.add_types(parser)
        base.add_all_projects(parser)
        return parser

    def row_filters(self, parsed_args: argparse.Namespace) -> dict[str, Any]:
        types = base.types(parsed_args)
        self.warn(*hints.about_keys(parsed_args.key or (), '--key'))
        # The API takes these types as patterns, so a mistyped one just finds nothing.
        if types:
            self._warn_of_unknown_types(types)
        return {
            'resource_type': types,
            'key': parsed_args.key,
            'value': parsed_args.value,
        }

    def _warn_of_unknown_types(self, types: list[str]) -> None:
        known = self.tags.info()['resource_types']
        for name in types:
            if not any(map(patterns.Pattern(name).matches, known)):
                self.warn(
                    f'{errors.quoted(name)} is not a resource type. '
                    f'Use: {type_names.listed(known)}'
                )


class ShowTags(base.TagShowOne):
    """Show a resource's EC2 tags"""

    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        parser.add_argument(
            'resource', metavar='<resource>', help='Name, UUID or EC2 id'
        )
        base.add_type(parser, 'Its type, or "all" (default: server)')
        parser.add_argument(
            '--at',
            metavar='<time>',
            type=base.argument_type(dates.parse),
            help='The tags that it had then; give a deleted resource by its id',
        )
        return parser

    def take_action(self, parsed_args: argparse.Namespace) -> Any:
        resource, type_name, at = parsed_args.resource, parsed_args.type, parsed_args.at
        if at:
            tags = self.tags.tags_at(resource, at.start, type_name)
        else:
            tags = self.tags.find(resource, type_name).tags
        formatter = parsed_args.formatter
        return self.as_text(tags, formatter), self.as_text(tags.values(), formatter)


class ListTags(_TagRows):
    """List EC2 tags"""

    def take_action(self, parsed_args: argparse.Namespace) -> base.Table:
        rows = (
            {
                'Resource Type': tag.resource_type,
                'Resource ID': tag.resource_id,
                'EC2 ID': tag.ec2_id,
                'Key': tag.key,
                'Value': tag.value,
                'Project ID': tag.project_id,
            }
            for tag in self.tags.list(**self.row_filters(parsed_args))
        )
        columns = ['Resource Type', 'Resource ID', 'EC2 ID', 'Key', 'Value']
        return self.table(parsed_args, columns + self.project_columns, rows)


class SummarizeTags(_TagRows):
    """Count the resources that have each EC2 tag, so that stray spellings stand out"""

    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        parser.add_argument(
            '--keys-only', action='store_true', help='One row for each key'
        )
        return parser

    def take_action(self, parsed_args: argparse.Namespace) -> base.Table:
        counts = self.tags.counts(**self.row_filters(parsed_args))
        if parsed_args.keys_only:
            columns, rows = ['Key', 'Values', 'Count'], _rows_by_key(counts)
        else:
            columns, rows = ['Key', 'Value', 'Count'], _rows_by_value(counts)
        return self.table(parsed_args, columns + self.project_columns, rows)


def _rows_by_value(counts: Iterable[records.Count]) -> Iterator[dict[str, Any]]:
    for count in counts:
        yield {
            'Key': count.key,
            'Value': count.value,
            'Count': count.resources,
            'Project ID': count.project_id,
        }


def _rows_by_key(counts: Iterable[records.Count]) -> Iterator[dict[str, Any]]:
    by_key = collections.defaultdict(list)
    for count in counts:
        by_key[count.key, count.project_id].append(count.resources)
    for (key, project_id), per_value in by_key.items():
        yield {
            'Key': key,
            'Values': len(per_value),
            'Count': sum(per_value),
            'Project ID': project_id,
        }


class ListMissing(base.TagLister):
    """List resources that lack a required EC2 tag, and exit with 1 if any do"""

    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        parser.add_argument(
            '--key',
            metavar='<key>',
            action='append',
            required=True,
            help='A key that every resource must have (repeatable)',
        )
        base.add_types(parser)
        base.add_all_projects(parser)
        return parser

    def take_action(self, parsed_args: argparse.Namespace) -> base.Table:
        self.warn(*hints.about_keys(parsed_args.key, '--key'))
        self.warn_of_one_project()
        found = self.tags.missing(parsed_args.key, base.types(parsed_args))
        rows = [
            {**base.resource_cells(resource), 'Missing': ', '.join(keys)}
            for resource, keys in found
        ]
        self._has_findings = bool(rows)
        columns = [*base.RESOURCE_COLUMNS, 'Missing', *self.project_columns]
        return self.table(parsed_args, columns, rows)

    def run(self, parsed_args: argparse.Namespace) -> int:
        super().run(parsed_args)
        return 1 if self._has_findings else 0


class ListServers(base.TagLister):
    """List servers by their EC2 tags"""

    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        base.add_selector(parser)
        parser.add_argument(
            '--tag-column',
            metavar='<key>',
            action='append',
            default=[],
            help="Add a column with this tag's value (repeatable)",
        )
        base.add_all_projects(parser)
        return parser

    def take_action(self, parsed_args: argparse.Namespace) -> base.Table:
        keys = list(dict.fromkeys(parsed_args.tag_column))
        servers = list(self.tags.servers(self.selector(parsed_args)))
        values = {}
        if keys and servers:
            found = self.tags.list(INSTANCE.name, key=map(patterns.escape, keys))
            values = {(tag.resource_id, tag.key): tag.value for tag in found}
        columns = ['ID', 'EC2 ID', 'Name', 'Status', 'Addresses']
        # A tag may be called Name, as it often is on AWS.
        columns += [filters.TAG_PREFIX + key if key in columns else key for key in keys]
        return columns, (
            (
                server['id'],
                INSTANCE.ec2_id(server['id']),
                server['name'],
                server['status'],
                _addresses(server),
                *(values.get((server['id'], key), '') for key in keys),
            )
            for server in servers
        )


def _addresses(server: dict[str, Any]) -> str:
    networks = server['addresses'].values()
    return ', '.join(address['addr'] for network in networks for address in network)
