"""The commands that read."""

import argparse
import collections
import contextlib
from typing import Any

from nova_tags import client
from nova_tags.client import dates, hints
from nova_tags.model import ids, patterns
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
        kinds = base.types(parsed_args)
        self.warn(*hints.about_keys(parsed_args.key or (), '--key'))
        # The API takes these types as patterns, so a mistyped one just finds nothing.
        if kinds:
            with contextlib.suppress(client.NotFound):
                self.warn(*hints.about_types(kinds, self.tags.info()['resource_types']))
        return {
            'resource_type': kinds,
            'key': parsed_args.key,
            'value': parsed_args.value,
        }


class ShowTags(base.TagShowOne):
    """Show a resource's EC2 tags"""

    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        parser.add_argument(
            'resource', metavar='<resource>', help='Name, UUID or EC2 id'
        )
        base.add_type(parser, 'Its type, or "all" (default: instance)')
        parser.add_argument(
            '--at',
            metavar='<time>',
            type=base.parsed_by(dates.parse),
            help='The tags that it had then; give a deleted resource by its id',
        )
        return parser

    def take_action(self, parsed_args: argparse.Namespace) -> Any:
        resource, kind, at = parsed_args.resource, parsed_args.type, parsed_args.at
        if at:
            tags = self.tags.tags_at(resource, at.start, kind)
        else:
            tags = self.tags.find(resource, kind).tags
        formatter = parsed_args.formatter
        return self.as_text(tags, formatter), self.as_text(tags.values(), formatter)


class ListTags(_TagRows):
    """List EC2 tags"""

    def take_action(self, parsed_args: argparse.Namespace) -> base.Table:
        found = self.tags.list(
            **self.row_filters(parsed_args), all_projects=parsed_args.all_projects
        )
        columns = ['Resource Type', 'Resource ID', 'EC2 ID', 'Key', 'Value']
        if parsed_args.all_projects:
            columns.append('Project ID')
        fields = [each.lower().replace(' ', '_') for each in columns]
        return columns, ([getattr(tag, field) for field in fields] for tag in found)


class SummarizeTags(_TagRows):
    """Count the resources that have each EC2 tag, so that stray spellings stand out"""

    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        parser.add_argument(
            '--keys-only', action='store_true', help='One row for each key'
        )
        return parser

    def take_action(self, parsed_args: argparse.Namespace) -> base.Table:
        filters = self.row_filters(parsed_args)
        rows: list[tuple[Any, ...]]
        if parsed_args.all_projects:
            rows = [
                (each.key, each.value, each.resources, each.project_id)
                for each in self.tags.summary_by_project(**filters)
            ]
        else:
            counts = self.tags.summary(**filters)
            rows = [(key, *each) for key in counts for each in counts[key].items()]
        more = ['Project ID'] * parsed_args.all_projects
        if not parsed_args.keys_only:
            return ['Key', 'Value', 'Count', *more], rows
        by_key = collections.defaultdict(list)
        for key, _, count, *project in rows:
            by_key[key, *project].append(count)
        return ['Key', 'Values', 'Count', *more], (
            (key, len(each), sum(each), *project)
            for (key, *project), each in by_key.items()
        )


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
        everywhere = parsed_args.all_projects
        self.warn(*hints.about_keys(parsed_args.key, '--key'))
        self.warn_of_one_project(parsed_args)
        found = self.tags.missing(parsed_args.key, base.types(parsed_args), everywhere)
        self._rows = [
            (*each[:2], each.name, ', '.join(lacking), *[each.project_id] * everywhere)
            for each, lacking in found
        ]
        columns = ['Resource Type', 'Resource ID', 'Name', 'Missing']
        return columns + ['Project ID'] * everywhere, self._rows

    def run(self, parsed_args: argparse.Namespace) -> int:
        return super().run(parsed_args) or int(bool(self._rows))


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
        keys, everywhere = (
            list(dict.fromkeys(parsed_args.tag_column)),
            parsed_args.all_projects,
        )
        servers = list(self.tags.servers(self.selector(parsed_args), everywhere))
        values = {}
        if keys and servers:
            escaped = map(patterns.escape, keys)
            found = self.tags.list('instance', key=escaped, all_projects=everywhere)
            values = {(tag.resource_id, tag.key): tag.value for tag in found}
        columns = ['ID', 'EC2 ID', 'Name', 'Status', 'Addresses']
        # A tag may be called Name, as it often is on AWS.
        columns += [f'tag:{key}' if key in columns else key for key in keys]
        return columns, (
            (
                each['id'],
                ids.ec2_id('i', each['id']),
                each['name'],
                each['status'],
                ', '.join(
                    a['addr'] for some in each['addresses'].values() for a in some
                ),
                *(values.get((each['id'], key), '') for key in keys),
            )
            for each in servers
        )
