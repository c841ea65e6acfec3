"""``openstack ec2 tag history`` and ``undo``."""

import argparse
import itertools
import sys
from typing import Any

from oslo_utils import strutils

from nova_tags import client
from nova_tags.client import dates, hints, records
from nova_tags.model import errors, ids
from nova_tags.osc import base

_CHANGE_COLUMNS = ['Resource Type', 'Resource ID', 'Key', 'Before', 'After']
_NO_TAG = '(no tag)'


def _row(change: records.Change, formatter: str) -> dict[str, Any]:
    return {
        'Changed At': change.changed_at,
        'Resource Type': change.resource_type,
        'Resource ID': change.resource_id,
        'Key': change.key,
        'Before': base.or_absent(change.before, _NO_TAG, formatter),
        'After': base.or_absent(change.after, _NO_TAG, formatter),
        'User ID': change.user_id,
        # The id that undoes a whole command, which may have made many requests.
        'Request ID': change.global_request_id or change.request_id,
        'Via': change.via,
        'Service User ID': change.service_user_id,
        'Project ID': change.project_id,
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
            help='Name, UUID or EC2 id; give a deleted resource by its id',
        )
        base.add_type(parser, 'The type that has this name (default: instance)')
        for flag, metavar, wording in [
            ('--key', '<key>', 'of this key'),
            ('--user', '<user-id>', 'by this user'),
            ('--request-id', '<request-id>', 'by this request or command'),
        ]:
            parser.add_argument(flag, metavar=metavar, help=f'Only changes {wording}')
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
        parser.add_argument(
            '--long', action='store_true', help='Also show the API and service used'
        )
        base.add_all_projects(parser)
        return parser

    def take_action(self, parsed_args: argparse.Namespace) -> base.Table:
        resource = parsed_args.resource
        since, until = parsed_args.since, parsed_args.until
        if resource is None and parsed_args.type:
            self.warn('--type is ignored: it only says what a name belongs to.')
        if resource is not None:
            resource = self._id_of(resource, parsed_args.type)
        if until and (warning := dates.about_end(until)):
            self.warn(warning)
        found = self.tags.history(
            resource_id=resource,
            key=parsed_args.key,
            user_id=parsed_args.user,
            request_id=parsed_args.request_id,
            since=since and since.start,
            until=until and until.start,
        )
        if not (changes := list(itertools.islice(found, parsed_args.limit))):
            self.warn('No recorded change matches.')
            if parsed_args.key:
                self.warn(*hints.about_keys([parsed_args.key], '--key'))
            self.warn_of_one_project()
        columns = ['Changed At', *_CHANGE_COLUMNS, 'User ID', 'Request ID']
        if parsed_args.long:
            columns += ['Via', 'Service User ID']
        rows = [_row(change, parsed_args.formatter) for change in changes]
        return base.table(columns + self.project_columns, rows)

    def _id_of(self, name_or_id: str, type_name: str | None) -> str:
        # Looked up even if it has the form of an id, as the name web-20260301 has.
        try:
            return self.own_project_tags.find(name_or_id, type_name).resource_id
        except client.Refused as error:
            if ids.parse(name_or_id):
                return name_or_id
            if isinstance(error, client.NotFound):
                self.warn('A deleted resource is known only by its id.')
            raise


class Undo(base.TagLister):
    """Take back a request's or a command's changes of EC2 tags: all or none"""

    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        parser.add_argument(
            'request_id',
            metavar='<request-id>',
            help='As the command printed it, or as "ec2 tag history" has it',
        )
        return parser

    def take_action(self, parsed_args: argparse.Namespace) -> base.Table:
        changes, skipped = self.tags.undo(parsed_args.request_id.strip())
        for tag in skipped:
            self.warn(
                f'Skipped {errors.quoted(tag.key)} of {tag.resource_type} '
                f'{tag.resource_id}: {tag.why}'
            )
        if changes:
            self.offer_undo('To redo')
        else:
            self.warn('Nothing was changed.')
        rows = [_row(change, parsed_args.formatter) for change in changes]
        return base.table(_CHANGE_COLUMNS, rows)
