"""``openstack ec2 tag usage``."""

import argparse
import datetime
from typing import Any

from osc_lib import exceptions

from nova_tags.client import billing, dates, documents, hints
from nova_tags.model import errors, meters
from nova_tags.osc import base

_UNTAGGED = '(untagged)'
_BAR_WIDTH = 20


class Usage(base.TagLister):
    """Show servers' hours, and their cost, for each value of an EC2 tag"""

    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        parser.add_argument(
            '--key', metavar='<key>', required=True, help='The key to group by'
        )
        for flag, parse, wording in [
            ('--start', dates.parse, "From this time (default: this month's start)"),
            ('--end', dates.parse, 'Up to this time (default: now)'),
            ('--month', dates.month, 'A whole month, such as 2026-03 or "last month"'),
        ]:
            parser.add_argument(
                flag, metavar='<time>', type=base.argument_type(parse), help=wording
            )
        parser.add_argument(
            '--restate',
            action='store_true',
            help="Count all of a server's hours under its latest value",
        )
        parser.add_argument(
            '--rates',
            metavar='<file>',
            help=f'YAML or JSON with the prices of {", ".join(meters.METERS)}',
        )
        base.add_all_projects(parser)
        return parser

    def take_action(self, parsed_args: argparse.Namespace) -> base.Table:
        rates = None
        if parsed_args.rates is not None:
            rates = billing.rates(
                base.read_file(parsed_args.rates, documents.MAX_BYTES)
            )
        start, end = self._period(parsed_args)
        usage = self.tags.usage(parsed_args.key, start, end, parsed_args.restate)
        self.warn(*usage.warnings)
        lines = billing.bill(usage.rows, rates)
        if all(line.hours.value is None for line in lines):
            key = errors.quoted(parsed_args.key)
            self.warn(f'No hours in this period are under a tag with the key {key}.')
            self.warn(*hints.about_keys([parsed_args.key], '--key'))
            self.warn_of_one_project()
        self.footer = f'From {_minute(usage.start)} to {_minute(usage.end)} UTC.'
        columns = ['Value', *(meter.label for meter in meters.METERS.values())]
        if rates:
            columns.append('Cost')
            total = f'{sum(line.cost or 0 for line in lines):.2f} {rates.currency}'
            self.footer += f' Total: {total.strip()}'
        rows = [_row(line, parsed_args.formatter) for line in lines]
        return self.table(parsed_args, [*columns, 'Share', *self.project_columns], rows)

    def _period(self, parsed_args: argparse.Namespace) -> tuple[Any, Any]:
        start, end = parsed_args.start, parsed_args.end
        if parsed_args.month:
            if start or end:
                raise exceptions.CommandError('Give --month, or --start and --end.')
            return parsed_args.month
        if end and (warning := dates.about_end(end)):
            self.warn(warning)
        return start and start.start, end and end.start


def _minute(time: str) -> str:
    return f'{datetime.datetime.fromisoformat(time):%Y-%m-%d %H:%M}'


def _row(line: billing.Line, formatter: str) -> dict[str, Any]:
    digits = 2 if formatter == 'table' else 6
    row: dict[str, Any] = {
        'Value': base.or_absent(line.hours.value, _UNTAGGED, formatter),
        'Cost': None if line.cost is None else round(line.cost, digits),
        'Share': round(line.share, digits),
        'Project ID': line.hours.project_id,
    }
    for meter in meters.METERS.values():
        row[meter.label] = round(line.hours.amounts[meter.name], digits)
    if formatter == 'table':
        bar = '#' * round(line.share * _BAR_WIDTH)
        row['Share'] = f'{line.share:6.1%} {bar}'
    return row
