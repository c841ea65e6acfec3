"""``openstack ec2 tag export`` and ``import``."""

import argparse
import pathlib
import sys
from typing import Any

from nova_tags.client import (
    bulk,
    csv_records,
    documents,
    importing,
    spreadsheet,
    terminal,
)
from nova_tags.osc import base, modify


class Export(base.TagCommand):
    """Write resources and their EC2 tags to a CSV file, to edit and import"""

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
        base.add_types(parser)
        base.add_all_projects(parser)
        base.add_selector(parser, 'match-')
        return parser

    def take_action(self, parsed_args: argparse.Namespace) -> None:
        selector = self.selector(parsed_args)
        resources = list(self.tags.resources(base.types(parsed_args), selector))
        if not resources:
            self.warn('No resource matches, so the file has only a header.')
        content = spreadsheet.write(resources, parsed_args.tag_column)
        if parsed_args.file != base.STANDARD_STREAM:
            pathlib.Path(parsed_args.file).write_bytes(content)
        elif sys.stdout.isatty():
            text = documents.text_of(content)
            sys.stdout.write(terminal.document(text, sys.stdout))
        else:
            sys.stdout.buffer.write(content)


class Import(modify.Change):
    """Set and remove EC2 tags as a CSV file has them; a bad row stops it all"""

    shows_old_values = True

    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        parser.add_argument('file', metavar='<file>', help='The file, or - for stdin')
        base.add_all_projects(parser)
        return parser

    def plan(self, parsed_args: argparse.Namespace) -> list[bulk.Step]:
        content = base.read_file(parsed_args.file, csv_records.MAX_BYTES)
        try:
            steps, warnings = importing.plan(self.tags, content)
        except csv_records.BadRows:
            self.warn_of_one_project()
            raise
        self.warn(*warnings)
        if not steps:
            self.warn('Nothing to change: the tags are as the file has them.')
        return steps
