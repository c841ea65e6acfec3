"""The commands that write."""

import argparse
from collections.abc import Mapping
from typing import Any

import tqdm
from osc_lib import exceptions

from nova_tags import client
from nova_tags.client import arguments, bulk
from nova_tags.model import rules
from nova_tags.osc import base

EVERY_TYPE = 'all'


class _Change(base.TagLister):
    """Prints what changes, unless it is just what the user spelled out."""

    quiet = False

    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        parser.add_argument(
            '--dry-run', action='store_true', help='Only show what would change'
        )
        return parser

    def plan(self, parsed_args: argparse.Namespace) -> list[bulk.Step]:
        raise NotImplementedError

    def take_action(self, parsed_args: argparse.Namespace) -> base.Table:
        self._steps = self.plan(parsed_args)
        if not (parsed_args.dry_run or self.quiet):
            # None shows the bar only on a terminal.
            with tqdm.tqdm(
                total=len(self._steps), unit=' resources', disable=None
            ) as bar:
                self._steps = bulk.apply(self.tags, self._steps, bar.update)
        done = 'would change' if parsed_args.dry_run else 'changed'
        return ('Resource Type', 'Resource ID', 'Name', 'Change', 'Result'), (
            (
                *step.resource[:2],
                step.resource.name,
                ', '.join(
                    f'unset {k}' if v is None else f'set {k}={v}'
                    for k, v in step.changes.items()
                ),
                f'skipped: {step.problem}' if step.problem else done,
            )
            for step in self._steps
        )

    def produce_output(
        self, parsed_args: argparse.Namespace, column_names: Any, data: Any
    ) -> int:
        return (
            0 if self.quiet else super().produce_output(parsed_args, column_names, data)
        )

    def run(self, parsed_args: argparse.Namespace) -> int:
        super().run(parsed_args)
        if skipped := sum(bool(step.problem) for step in self._steps):
            raise exceptions.CommandError(
                f'{skipped} of {len(self._steps)} resources skipped.'
            )
        return 0


class _Edit(_Change):
    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        parser.add_argument(
            'resources', metavar='<resource>', nargs='*', help='Name, UUID or EC2 id'
        )
        parser.add_argument(
            '--type',
            metavar='<type>',
            help=f'Their type (default: instance); with filters, also "{EVERY_TYPE}"',
        )
        base.add_selector(parser, 'match-')
        return parser

    def changes(
        self, parsed_args: argparse.Namespace
    ) -> Mapping[str, str | None] | None:
        """Return new values by key, or None to remove every tag."""
        raise NotImplementedError

    def plan(self, parsed_args: argparse.Namespace) -> list[bulk.Step]:
        changes = self.changes(parsed_args)
        to_set = {
            key: value for key, value in (changes or {}).items() if value is not None
        }
        rules.Edit(to_set)
        resources = self._resources(parsed_args)
        steps = (
            bulk.plan_clear(resources)
            if changes is None
            else bulk.plan_update(resources, changes)
        )
        if parsed_args.resources and not parsed_args.dry_run:
            # Named resources change together or not at all.
            self.quiet = True
            keys = (
                {key for step in steps for key in step.changes}
                if changes is None
                else changes
            )
            self.tags.change(
                [each[:2] for each in resources], to_set, set(keys) - set(to_set)
            )
        return steps

    def _resources(self, parsed_args: argparse.Namespace) -> list[client.Resource]:
        selector = base.selector(parsed_args)
        if bool(parsed_args.resources) == bool(selector.as_query()):
            raise exceptions.CommandError('Give either resources or --match-* filters.')
        if parsed_args.resources:
            return [
                self.tags.find(each, parsed_args.type) for each in parsed_args.resources
            ]
        kind = parsed_args.type or 'instance'
        return list(self.tags.resources(None if kind == EVERY_TYPE else kind, selector))


class SetTags(_Edit):
    """Set EC2 tags on resources, or on all that match a filter"""

    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        parser.add_argument(
            '--tag',
            metavar='<key=value>',
            type=arguments.tag,
            action='append',
            required=True,
            help='A tag to set (repeatable)',
        )
        return parser

    def changes(self, parsed_args: argparse.Namespace) -> Mapping[str, str]:
        return arguments.distinct(parsed_args.tag)


class UnsetTags(_Edit):
    """Remove EC2 tags from resources, or from all that match a filter"""

    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        which = parser.add_mutually_exclusive_group(required=True)
        which.add_argument(
            '--key',
            metavar='<key>',
            action='append',
            help='A key to remove (repeatable)',
        )
        which.add_argument(
            '--all', action='store_true', help='Remove all but the "aws:" tags'
        )
        return parser

    def changes(self, parsed_args: argparse.Namespace) -> Mapping[str, None] | None:
        return None if parsed_args.all else dict.fromkeys(parsed_args.key)


class RenameTag(_Change):
    """Rename an EC2 tag's key or value across the project"""

    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        parser.add_argument(
            '--key', metavar='<key>', required=True, help='The key as it is'
        )
        parser.add_argument(
            '--value', metavar='<value>', help='Only where it has this value'
        )
        parser.add_argument('--to-key', metavar='<key>', help='The new key')
        parser.add_argument(
            '--to-value', metavar='<value>', help='The new value; needs --value'
        )
        parser.add_argument(
            '--overwrite',
            action='store_true',
            help='Replace a different value that the new key has, rather than skip',
        )
        base.add_types(parser)
        return parser

    def plan(self, parsed_args: argparse.Namespace) -> list[bulk.Step]:
        if parsed_args.to_key is None and parsed_args.to_value is None:
            raise exceptions.CommandError('Give --to-key, --to-value or both.')
        if parsed_args.to_value is not None and parsed_args.value is None:
            raise exceptions.CommandError(
                '--to-value needs --value, the value to rename.'
            )
        return bulk.plan_rename(
            self.tags,
            parsed_args.key,
            parsed_args.value,
            parsed_args.to_key,
            parsed_args.to_value,
            parsed_args.type,
            parsed_args.overwrite,
        )
