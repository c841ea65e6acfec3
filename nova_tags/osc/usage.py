"""``openstack ec2 tag usage``."""

import argparse
import datetime
from typing import Any

from osc_lib import exceptions

from nova_tags.client import billing, dates, documents, hints, terminal
from nova_tags.model import errors
from nova_tags.osc import base

_HOURS = ['Instance Hours', 'vCPU Hours', 'RAM GB Hours', 'Disk GB Hours']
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
                flag, metavar='<time>', type=base.parsed_by(parse), help=wording
            )
        parser.add_argument(
            '--restate',
            action='store_true',
            help="Count all of a server's hours under its latest value",
        )
        parser.add_argument(
            '--rates',
            metavar='<file>',
            help=f'YAML or JSON with the prices of {", ".join(billing.MEASURES)}',
        )
        base.add_all_projects(parser)
        return parser

    def take_action(self, parsed_args: argparse.Namespace) -> base.Table:
        path, everywhere = parsed_args.rates, parsed_args.all_projects
        rates = (
            None
            if path is None
            else billing.rates(base.read(path, documents.MAX_BYTES))
        )
        start, end = self._period(parsed_args)
        usage = self.tags.usage(
            parsed_args.key, start, end, parsed_args.restate, everywhere
        )
        self.warn(*usage.warnings)
        lines = billing.bill(usage.rows, rates)
        if all(line.hours.value is None for line in lines):
            key = errors.quoted(parsed_args.key)
            self.warn(f'No hours in this period are under a tag with the key {key}.')
            self.warn(*hints.about_keys([parsed_args.key], '--key'))
            self.warn_of_one_project(parsed_args)
        self._footer = f'From {_minute(usage.start)} to {_minute(usage.end)} UTC.'
        if rates:
            total = f'{sum(line.cost or 0 for line in lines):.2f} {rates.currency}'
            self._footer += f' Total: {total.strip()}'
        columns = ['Value', *_HOURS, *['Cost'] * bool(rates), 'Share']
        return columns + ['Project ID'] * everywhere, (
            _row(line, parsed_args.formatter) + [line.hours.project_id] * everywhere
            for line in lines
        )

    def produce_output(
        self, parsed_args: argparse.Namespace, column_names: Any, data: Any
    ) -> int:
        status = super().produce_output(parsed_args, column_names, data)
        if parsed_args.formatter == 'table':
            self.app.stdout.write(terminal.printable(self._footer) + '\n')
        return status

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


def _row(line: billing.Line, formatter: str) -> list[Any]:
    value = base.or_absent(line.hours.value, _UNTAGGED, formatter)
    numbers = [getattr(line.hours, each) for each in billing.MEASURES]
    numbers += [] if line.cost is None else [line.cost]
    if formatter != 'table':
        return [value, *(round(each, 6) for each in (*numbers, line.share))]
    bar = '#' * round(line.share * _BAR_WIDTH)
    return [value, *(round(each, 2) for each in numbers), f'{line.share:6.1%} {bar}']
