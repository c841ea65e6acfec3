"""``openstack ec2 tag export`` and ``import``."""

import argparse
import pathlib
import sys
from typing import Any

from osc_lib import exceptions

from nova_tags.client import (
    bulk,
    documents,
    importing,
    sheet_limits,
    spreadsheet,
    terminal,
)
from nova_tags.osc import base, modify

_WORKBOOK = '.xlsx'
_OTHER_FORMATS = ('.xls', '.xlsm', '.ods')


class Export(base.TagCommand):
    """Write resources and their EC2 tags to a CSV or .xlsx file, to edit and import"""

    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        parser.add_argument('file', metavar='<file>', help='The file, or - for stdout')
        parser.add_argument(
            '--tag-column',
            metavar='<key>',
            action='append',
            default=[],
            help='Add a column for this key, even if nothing has it (repeatable)',
        )
        parser.add_argument(
            '--automatic-tags', action='store_true', help='Add the "aws:" tags too'
        )
        base.add_types(parser)
        base.add_all_projects(parser)
        base.add_selector(parser, 'match-')
        return parser

    def take_action(self, parsed_args: argparse.Namespace) -> None:
        suffix = pathlib.Path(parsed_args.file).suffix.lower()
        if suffix in _OTHER_FORMATS:
            raise exceptions.CommandError(f'Name the file .xlsx or .csv, not {suffix}.')
        selector = self.selector(parsed_args)
        resources = list(self.tags.resources(base.types(parsed_args), selector))
        if not resources:
            self.warn('No resource matches, so the file has only a header.')
        keys = set(parsed_args.tag_column)
        if parsed_args.automatic_tags:
            keys |= spreadsheet.automatic_keys(resources)
        if suffix == _WORKBOOK:
            content = spreadsheet.write_workbook(self.tags, resources, keys)
        else:
            content = spreadsheet.write(resources, keys)
        if parsed_args.file != base.STANDARD_STREAM:
            pathlib.Path(parsed_args.file).write_bytes(content)
        elif sys.stdout.isatty():
            text = documents.text_of(content)
            sys.stdout.write(terminal.document(text, sys.stdout))
        else:
            sys.stdout.buffer.write(content)


class Import(modify.Change):
    """Apply the cells that were edited in an exported CSV or .xlsx file"""

    shows_old_values = True

    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        parser.add_argument('file', metavar='<file>', help='The file, or - for stdin')
        parser.add_argument(
            '--remove-empty',
            action='store_true',
            help='In a file with no baseline, remove the tags whose cells are empty',
        )
        return parser

    def plan(self, parsed_args: argparse.Namespace) -> list[bulk.Step]:
        content = base.read_file(parsed_args.file, sheet_limits.MAX_BYTES)
        try:
            steps, warnings = importing.plan(
                self.tags, content, parsed_args.remove_empty
            )
        except sheet_limits.BadRows:
            self.warn_of_one_project()
            raise
        self.warn(*warnings)
        if not steps:
            self.warn('Nothing to change: the file has no edit that is not made yet.')
        elif any(step.problem for step in steps):
            self.warn_of_one_project()
        return steps
