"""``openstack ec2 tag history`` and ``undo``."""

import argparse
import itertools
import sys
from typing import Any

from osc_lib import exceptions
from oslo_utils import strutils

from nova_tags import client
from nova_tags.client import dates, hints, records
from nova_tags.model import errors, ids, resource_types
from nova_tags.model.resource_types import INSTANCE
from nova_tags.osc import base

_CHANGE_COLUMNS = ['Resource Type', 'Resource ID', 'Key', 'Before', 'After']
_BRIEF_COLUMNS = [
    *('Changed At', 'Resource', 'Project', 'Key', 'Before', 'After'),
    *('User', 'Request ID'),
]
_NO_TAG = '(no tag)'


def _row(change: records.Change, formatter: str) -> dict[str, Any]:
    return {
        **base.resource_cells(change),
        'Changed At': change.changed_at,
        'Key': change.key,
        'Before': base.or_absent(change.before, _NO_TAG, formatter),
        'After': base.or_absent(change.after, _NO_TAG, formatter),
        'User ID': change.user_id,
        'User': change.user_name or change.user_id or change.via,
        # The id that undoes a whole command, which may have made many requests.
        'Request ID': change.global_request_id or change.request_id,
        'Via': change.via,
        'Service User ID': change.service_user_id,
    }


def _count(text: str) -> int:
    try:
        # It takes text too, though its annotation says otherwise.
        return strutils.validate_integer(text, 'The count', 1, sys.maxsize)  # type: ignore[arg-type]
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


class History(base.TagLister):
    """List the changes of EC2 tags, newest first"""

    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        parser.add_argument(
            'resource',
            metavar='<resource>',
            nargs='?',
            help='Name, UUID or EC2 id, also of a resource that is deleted',
        )
        base.add_types(parser)
        for flag, metavar, wording in [
            ('--key', '<key>', 'of this key'),
            ('--user', '<user>', 'by the user of this name or id'),
            ('--request-id', '<request-id>', 'by this request or command'),
        ]:
            parser.add_argument(
                flag,
                metavar=metavar,
                action='append',
                help=f'Only changes {wording} (repeatable)',
            )
        for flag, wording in [
            ('--since', 'from this time on'),
            ('--until', 'up to it'),
        ]:
            parser.add_argument(
                flag,
                metavar='<time>',
                type=base.argument_type(dates.parse),
                help=f'Only changes {wording}',
            )
        parser.add_argument(
            '--limit', metavar='<count>', type=_count, help='Only this many'
        )
        base.add_long(parser)
        base.add_all_projects(parser)
        return parser

    def take_action(self, parsed_args: argparse.Namespace) -> base.Table:
        since, until = parsed_args.since, parsed_args.until
        types = base.types(parsed_args)
        if until and (warning := dates.about_end(until)):
            self.warn(warning)
        found = self.tags.history(
            **self._resource_filter(parsed_args.resource, types),
            resource_type=types,
            key=parsed_args.key,
            user=parsed_args.user,
            request_id=parsed_args.request_id,
            since=since and since.start,
            until=until and until.start,
        )
        changes = itertools.islice(found, parsed_args.limit)
        if not (newest := list(itertools.islice(changes, 1))):
            self.warn('No recorded change matches.')
            self.warn(*hints.about_keys(parsed_args.key or (), '--key'))
            self.warn_of_one_project()
        rows = (
            _row(change, parsed_args.formatter)
            for change in itertools.chain(newest, changes)
        )
        columns = ['Changed At', *_CHANGE_COLUMNS, 'User ID', 'Request ID']
        if parsed_args.long:
            columns += ['Via', 'Service User ID']
        columns += [*self.project_columns, 'Name', 'User']
        # A month's history can be too large to hold.
        return self.streamed_table(parsed_args, columns, rows, _BRIEF_COLUMNS)

    def _resource_filter(
        self, name_or_id: str | None, types: list[str] | None
    ) -> dict[str, Any]:
        """A name means the resources that have it or, if none does, that had it."""
        if name_or_id is None:
            return {}
        # Looked up even if it has the form of an id, as the name web-20260301 has.
        named = list(self.tags.resources(types or INSTANCE.name, name=name_or_id))
        if not (named or types or ids.parse(name_or_id)):
            named = list(self.tags.resources(name=name_or_id))
        if named:
            return {'resource_id': [resource.resource_id for resource in named]}
        return {'resource_id' if ids.parse(name_or_id) else 'name': name_or_id}


class Undo(base.TagLister):
    """Take back a request's or a command's changes of EC2 tags"""

    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        parser.add_argument(
            'request_id',
            metavar='<request-id>',
            help='As the command printed it, or as "ec2 tag history" has it',
        )
        parser.add_argument(
            '--skip-changed',
            action='store_true',
            help='Undo the rest if some of the tags have changed since',
        )
        base.add_dry_run(parser)
        return parser

    def take_action(self, parsed_args: argparse.Namespace) -> base.Table:
        try:
            changes, skipped = self.tags.undo(
                parsed_args.request_id.strip(),
                parsed_args.skip_changed,
                parsed_args.dry_run,
            )
        except client.Refused as error:
            if error.reason != errors.Conflict.reason:
                raise
            raise exceptions.CommandError(
                f'{error} To undo the other changes, add --skip-changed.'
            ) from None
        for tag in skipped:
            resource = resource_types.describe(
                tag.resource_type, tag.resource_id, tag.name
            )
            self.warn(f'Skipped {errors.quoted(tag.key)} of {resource}: {tag.why}')
        if parsed_args.dry_run:
            self.footer = f'A dry run. Changes to undo: {len(changes)}.'
        elif changes:
            self.offer_undo('To redo')
        else:
            self.warn('Nothing was changed.')
        rows = [_row(change, parsed_args.formatter) for change in changes]
        return self.table(parsed_args, [*_CHANGE_COLUMNS, 'Name'], rows, _BRIEF_COLUMNS)
