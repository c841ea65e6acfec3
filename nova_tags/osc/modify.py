"""The commands that write."""

import argparse
from collections.abc import Mapping
from typing import Any

from osc_lib import exceptions

from nova_tags import client
from nova_tags.client import arguments, bulk, hints, type_names
from nova_tags.model import errors, rules
from nova_tags.osc import base


class Change(base.TagLister):
    """Prints what changes, unless it is just what the user spelled out."""

    quiet = False
    # Whether a column has the values that are replaced or removed.
    shows_old_values = False

    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        base.add_dry_run(parser)
        return parser

    def plan(self, parsed_args: argparse.Namespace) -> list[bulk.Step]:
        raise NotImplementedError

    def take_action(self, parsed_args: argparse.Namespace) -> base.Table:
        steps = self.plan(parsed_args)
        if parsed_args.dry_run:
            steps = self.foresee(steps)
        elif not self.quiet:
            with self.progress(len(steps)) as advance:
                steps = bulk.apply(self.tags, steps, advance)
        self._steps = steps
        done = 'would change' if parsed_args.dry_run else 'changed'
        columns = ['Resource Type', 'Resource ID', 'Name', 'Change', 'Result']
        return columns + ['Was'] * self.shows_old_values, (
            (
                *step.resource[:2],
                step.resource.name,
                base.described(step.changes),
                f'skipped: {step.problem}' if step.problem else done,
                *[_old_values(step)] * self.shows_old_values,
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
        self._steps = []
        try:
            super().run(parsed_args)
        finally:
            changed = sum(not step.problem for step in self._steps)
            # One resource, changed as spelled out, calls for no word at all.
            if changed > int(self.quiet) and not parsed_args.dry_run:
                self.offer_undo()
        if skipped := sum(bool(step.problem) for step in self._steps):
            raise exceptions.CommandError(
                f'{skipped} of {len(self._steps)} resources skipped.'
            )
        return 0


def _old_values(step: bulk.Step) -> str:
    held = step.resource.tags
    return ', '.join(f'{key}={held[key]}' for key in step.changes if key in held)


class _Edit(Change):
    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        parser.add_argument(
            'resources', metavar='<resource>', nargs='*', help='Name, UUID or EC2 id'
        )
        base.add_type(parser, 'Their type, or "all" (default: instance)')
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
        if resources:
            self._warn_of_keys(changes or {}, resources)
        if resources and not steps and not parsed_args.resources:
            self.warn(f'Nothing to change on the {len(resources)} that match.')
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

    def _warn_of_keys(
        self, changes: Mapping[str, str | None], resources: list[client.Resource]
    ) -> None:
        held = {key for each in resources for key in each.tags}
        removed = [key for key, value in changes.items() if value is None]
        self.warn(
            *hints.about_absent_keys(removed, held, '--key'),
            *hints.about_twin_keys([k for k in changes if k not in removed], held),
        )

    def _resources(self, parsed_args: argparse.Namespace) -> list[client.Resource]:
        selector = self.selector(parsed_args)
        if bool(parsed_args.resources) == bool(selector.as_query()):
            raise exceptions.CommandError('Give either resources or --match-* filters.')
        if parsed_args.resources:
            return [
                self.tags.find(each, parsed_args.type) for each in parsed_args.resources
            ]
        kind = parsed_args.type or 'instance'
        found = list(self.tags.resources(type_names.several([kind]), selector))
        if not found:
            noun = 'resource' if kind == type_names.EVERY_TYPE else kind
            advice = '' if parsed_args.type else ' For other types, give --type.'
            self.warn(f'No {noun} matches the filters, so nothing changes.{advice}')
        return found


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
        self.warn(*hints.about_tags(parsed_args.tag, '--tag'))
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


class RenameTag(Change):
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
        if parsed_args.to_key is not None:
            self.warn(*hints.about_keys([parsed_args.to_key], '--to-key'))
        steps = bulk.plan_rename(
            self.tags,
            parsed_args.key,
            parsed_args.value,
            parsed_args.to_key,
            parsed_args.to_value,
            base.types(parsed_args),
            parsed_args.overwrite,
        )
        if not steps:
            self._warn_of_nothing(parsed_args)
        return steps

    def _warn_of_nothing(self, parsed_args: argparse.Namespace) -> None:
        key, value = parsed_args.key, parsed_args.value
        used = self.tags.summary(base.types(parsed_args))
        self.warn(*hints.about_absent_keys([key], used, '--key'))
        if key in used and value is not None and value not in used[key]:
            self.warn(
                f'No tag {errors.quoted(key)} has the value {errors.quoted(value)}, '
                'in which wildcards play no part.'
            )
        self.warn('Nothing matches that needs renaming.')
