"""``openstack ec2 tag history`` and ``undo``."""

import argparse
import itertools
from collections.abc import Iterable
from typing import Any

from nova_tags import client
from nova_tags.client import dates, hints, records
from nova_tags.model import errors, ids
from nova_tags.osc import base

_COLUMNS = ['Changed At', 'Resource Type', 'Resource ID', 'Key', 'Before', 'After']
_NO_TAG = '(no tag)'


def _table(
    changes: Iterable[records.Change], columns: list[str], formatter: str
) -> base.Table:
    def row(change: records.Change) -> list[Any]:
        cells = change._asdict()
        # The id that undoes a whole command, which may have made many requests.
        cells['request_id'] = change.global_request_id or change.request_id
        for side in ('before', 'after'):
            cells[side] = base.or_absent(cells[side], _NO_TAG, formatter)
        return [cells[each.lower().replace(' ', '_')] for each in columns]

    return columns, map(row, changes)


def _count(text: str) -> int:
    if not (text.isdecimal() and len(text) < 10 and int(text)):
        raise argparse.ArgumentTypeError(f'{errors.quoted(text)} is not 1 or more')
    return int(text)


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
                type=base.parsed_by(dates.parse),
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
        resource, since, until = (
            parsed_args.resource,
            parsed_args.since,
            parsed_args.until,
        )
        if resource is None and parsed_args.type:
            self.warn('--type is ignored: it only says what a name belongs to.')
        if resource is not None:
            resource = self._id_of(resource, parsed_args.type)
        if until and (warning := dates.about_end(until)):
            self.warn(warning)
        found = self.tags.history(
            resource,
            parsed_args.key,
            parsed_args.user,
            parsed_args.request_id,
            since and since.start,
            until and until.start,
            parsed_args.all_projects,
        )
        if not (changes := list(itertools.islice(found, parsed_args.limit))):
            self.warn('No recorded change matches.')
            self.warn(*hints.about_keys(filter(None, [parsed_args.key]), '--key'))
            self.warn_of_one_project(parsed_args)
        columns = [*_COLUMNS, 'User ID', 'Request ID']
        columns += ['Via', 'Service User ID'] * parsed_args.long
        columns += ['Project ID'] * parsed_args.all_projects
        return _table(changes, columns, parsed_args.formatter)

    def _id_of(self, name_or_id: str, kind: str | None) -> str:
        # Looked up even if it has the form of an id, as the name web-20260301 has.
        try:
            return self.tags.find(name_or_id, kind).resource_id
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
        for each in skipped:
            self.warn(
                f'Skipped {errors.quoted(each.key)} of {each.resource_type} '
                f'{each.resource_id}: {each.why}'
            )
        if changes:
            self.offer_undo('To redo')
        else:
            self.warn('Nothing was changed.')
        return _table(changes, _COLUMNS[1:], parsed_args.formatter)
