"""The commands that read."""

import argparse
from typing import Any

from osc_lib.command import command

from nova_tags.model import ids, patterns
from nova_tags.osc import base


def _add_row_filters(parser: argparse.ArgumentParser) -> None:
    for name in ('key', 'value'):
        parser.add_argument(
            f'--{name}',
            metavar=f'<{name}>',
            action='append',
            help=f'Only this {name}; takes the wildcards * and ? (repeatable)',
        )
    base.add_types(parser)
    _add_all_projects(parser)


def _add_all_projects(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        '--all-projects', action='store_true', help='Of every project (admin only)'
    )


class ShowTags(base.TagCommand, command.ShowOne):
    """Show a resource's EC2 tags"""

    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        parser.add_argument(
            'resource', metavar='<resource>', help='Name, UUID or EC2 id'
        )
        parser.add_argument(
            '--type', metavar='<type>', help='Its type (default: instance)'
        )
        return parser

    def take_action(self, parsed_args: argparse.Namespace) -> Any:
        tags = self.tags.find(parsed_args.resource, parsed_args.type).tags
        return tuple(
            [base.as_text(text, parsed_args.formatter) for text in texts]
            for texts in (tags.keys(), tags.values())
        )


class ListTags(base.TagLister):
    """List EC2 tags"""

    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        _add_row_filters(parser)
        return parser

    def take_action(self, parsed_args: argparse.Namespace) -> base.Table:
        found = self.tags.list(
            parsed_args.type,
            key=parsed_args.key,
            value=parsed_args.value,
            all_projects=parsed_args.all_projects,
        )
        columns = ['Resource Type', 'Resource ID', 'EC2 ID', 'Key', 'Value']
        if parsed_args.all_projects:
            columns.append('Project ID')
        fields = [each.lower().replace(' ', '_') for each in columns]
        return columns, ([getattr(tag, field) for field in fields] for tag in found)


class SummarizeTags(base.TagLister):
    """Count the resources that have each EC2 tag, so that stray spellings stand out"""

    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        _add_row_filters(parser)
        parser.add_argument(
            '--keys-only', action='store_true', help='One row for each key'
        )
        return parser

    def take_action(self, parsed_args: argparse.Namespace) -> base.Table:
        counts = self.tags.summary(
            parsed_args.type,
            parsed_args.key,
            parsed_args.value,
            parsed_args.all_projects,
        )
        if parsed_args.keys_only:
            rows = (
                (key, len(values), sum(values.values()))
                for key, values in counts.items()
            )
            return ('Key', 'Values', 'Count'), rows
        return ('Key', 'Value', 'Count'), (
            (key, *each) for key, values in counts.items() for each in values.items()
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
        return parser

    def take_action(self, parsed_args: argparse.Namespace) -> base.Table:
        self._rows = [
            (each.resource_type, each.resource_id, each.name, ', '.join(lacking))
            for each, lacking in self.tags.missing(parsed_args.key, parsed_args.type)
        ]
        return ('Resource Type', 'Resource ID', 'Name', 'Missing'), self._rows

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
        _add_all_projects(parser)
        return parser

    def take_action(self, parsed_args: argparse.Namespace) -> base.Table:
        keys, everywhere = (
            list(dict.fromkeys(parsed_args.tag_column)),
            parsed_args.all_projects,
        )
        servers = list(self.tags.servers(base.selector(parsed_args), everywhere))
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
