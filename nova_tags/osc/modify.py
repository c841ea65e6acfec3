"""The commands that write."""

import argparse
import contextlib
from collections.abc import Mapping
from typing import Any

from osc_lib import exceptions

from nova_tags import client
from nova_tags.client import arguments, bulk, hints, stack_keys, type_names
from nova_tags.model import errors, resource_types, rules
from nova_tags.model.resource_types import INSTANCE
from nova_tags.osc import base

_BRIEF_COLUMNS = ['Resource', 'Project', 'Change', 'Was', 'Result']


class Change(base.TagLister):
    """Plans its steps, applies them unless it is a dry run, and prints them."""

    # Whether a column has the values that are replaced or removed.
    shows_old_values = False

    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        base.add_dry_run(parser)
        base.add_all_projects(parser)
        base.add_long(parser)
        return parser

    def plan(self, parsed_args: argparse.Namespace) -> list[bulk.Step]:
        """Return the steps to apply. This changes nothing."""
        raise NotImplementedError

    def apply(
        self, parsed_args: argparse.Namespace, steps: list[bulk.Step]
    ) -> list[bulk.Step]:
        with self.progress(len(steps)) as advance:
            return bulk.apply(self.tags, steps, advance)

    def is_quiet(self, parsed_args: argparse.Namespace) -> bool:
        """Tell whether the change is just what the user spelled out."""
        return False

    def take_action(self, parsed_args: argparse.Namespace) -> base.Table:
        steps = self.plan(parsed_args)
        self.warn(*stack_keys.warnings(self.tags, steps))
        if parsed_args.dry_run:
            self._steps, result = self.dry_run(steps), 'would change'
        else:
            self._steps, result = self.apply(parsed_args, steps), 'changed'
        columns = [*base.RESOURCE_COLUMNS, 'Change', 'Result']
        if self.shows_old_values:
            columns.append('Was')
        columns += self.project_columns
        rows = (
            {
                **base.resource_cells(step.resource),
                'Change': base.describe_changes(step.changes),
                'Result': f'skipped: {step.problem}' if step.problem else result,
                'Was': _old_values(step),
            }
            for step in self._steps
        )
        return self.table(parsed_args, columns, rows, _BRIEF_COLUMNS)

    def produce_output(
        self, parsed_args: argparse.Namespace, column_names: Any, data: Any
    ) -> int:
        if self.is_quiet(parsed_args):
            return 0
        return super().produce_output(parsed_args, column_names, data)

    def run(self, parsed_args: argparse.Namespace) -> int:
        self._steps = []
        try:
            super().run(parsed_args)
        finally:
            changed = [step for step in self._steps if not step.problem]
            is_trivial = len(changed) == 1 and self.is_quiet(parsed_args)
            if changed and not is_trivial and not parsed_args.dry_run:
                self.offer_undo()
        if skipped := [step for step in self._steps if step.problem]:
            raise exceptions.CommandError(
                f'{len(skipped)} of {len(self._steps)} changes skipped.'
            )
        return 0


def _old_values(step: bulk.Step) -> str:
    held = step.resource.tags
    return ', '.join(f'{key}={held[key]}' for key in step.changes if key in held)


def _tags_to_set(changes: Mapping[str, str | None]) -> dict[str, str]:
    return {key: value for key, value in changes.items() if value is not None}


def _keys_to_remove(changes: Mapping[str, str | None]) -> list[str]:
    return [key for key, value in changes.items() if value is None]


class _Edit(Change):
    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        parser.add_argument(
            'resources', metavar='<resource>', nargs='*', help='Name, UUID or EC2 id'
        )
        base.add_types(parser, 'Their type, or "all"; by default, server')
        base.add_selector(parser, 'match-')
        return parser

    def changes(
        self, parsed_args: argparse.Namespace
    ) -> Mapping[str, str | None] | None:
        """Return new values by key, or None to remove every tag."""
        raise NotImplementedError

    def plan(self, parsed_args: argparse.Namespace) -> list[bulk.Step]:
        changes = self._changes = self.changes(parsed_args)
        rules.check_tags(_tags_to_set(changes or {}))
        resources = self._resources = self._find_resources(parsed_args)
        if changes is None:
            steps = bulk.plan_clear(resources)
        else:
            steps = bulk.plan_update(resources, changes)
        if resources:
            self._warn_of_keys(changes or {}, resources)
        if resources and not steps and not parsed_args.resources:
            self.warn(f'Nothing to change on the {len(resources)} that match.')
        return steps

    def apply(
        self, parsed_args: argparse.Namespace, steps: list[bulk.Step]
    ) -> list[bulk.Step]:
        if not parsed_args.resources:
            return super().apply(parsed_args, steps)
        changes = self._changes
        if changes is None:
            changes = {key: None for step in steps for key in step.changes}
        # Named resources change together or not at all.
        self.tags.change(
            [
                (resource.resource_type, resource.resource_id)
                for resource in self._resources
            ],
            set=_tags_to_set(changes),
            remove=_keys_to_remove(changes),
        )
        return steps

    def is_quiet(self, parsed_args: argparse.Namespace) -> bool:
        return bool(parsed_args.resources) and not parsed_args.dry_run

    def _warn_of_keys(
        self, changes: Mapping[str, str | None], resources: list[client.Resource]
    ) -> None:
        held = {key for resource in resources for key in resource.tags}
        self.warn(
            *hints.about_absent_keys(_keys_to_remove(changes), held, '--key'),
            *hints.about_twin_keys(_tags_to_set(changes), held),
        )

    def _find_resources(self, parsed_args: argparse.Namespace) -> list[client.Resource]:
        selector = self.selector(parsed_args)
        if bool(parsed_args.resources) == bool(selector.as_query()):
            raise exceptions.CommandError('Give either resources or --match-* filters.')
        if parsed_args.resources:
            return [
                self._find(given, parsed_args.type) for given in parsed_args.resources
            ]
        types = type_names.resolve_all(parsed_args.type or [INSTANCE.name])
        found = list(self.tags.resources(types, selector))
        if not found:
            nouns = ' or '.join(map(resource_types.noun, types or ['resource']))
            advice = '' if parsed_args.type else ' For other types, give --type.'
            self.warn(f'No {nouns} matches the filters, so nothing changes.{advice}')
        return found

    def _find(self, name_or_id: str, types: list[str] | None) -> client.Resource:
        """Find the one resource of any of the types."""
        wanted = dict.fromkeys(map(type_names.resolve, types or ()))
        if len(wanted) <= 1:
            return self.tags.find(name_or_id, next(iter(wanted), None))
        found = {}
        for type_name in wanted:
            with contextlib.suppress(client.NotFound):
                resource = self.tags.find(name_or_id, type_name)
                found[resource.resource_id] = resource
        if len(found) > 1:
            raise client.Ambiguous(name_or_id, list(found))
        if not found:
            nouns = ' or '.join(map(resource_types.noun, wanted))
            raise client.NotFound(f'No {nouns} has the name or id {name_or_id!r}.', 404)
        (resource,) = found.values()
        return resource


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
        return rules.from_pairs(parsed_args.tag)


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
        elif parsed_args.overwrite:
            self.warn('--overwrite matters only with --to-key.')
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
