"""``openstack ec2 tag rates`` and ``openstack ec2 tag bill``."""

import argparse
from typing import Any

from osc_lib import exceptions

from nova_tags.client import dates, terminal
from nova_tags.model import errors, ids, times
from nova_tags.model.statements import Grouping
from nova_tags.osc import base, usage

_BILL_COLUMNS = ['ID', 'Start', 'End', 'Total', 'Currency', 'Restated', 'Gaps']


class SetRates(base.TagCommand):
    """Set the cloud's prices (admin only)"""

    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        parser.add_argument(
            'file', metavar='<file>', help='The rates in YAML or JSON, or - for stdin'
        )
        return parser

    def take_action(self, parsed_args: argparse.Namespace) -> None:
        self.tags.costs.set_rates(usage.load_rates(parsed_args.file))


class ShowRates(base.TagShowOne):
    """Show the cloud's prices; with -f yaml, as a file that "rates set" takes"""

    def take_action(self, parsed_args: argparse.Namespace) -> Any:
        if not (rates := self.tags.costs.rates()):
            raise exceptions.CommandError('The cloud has no rates yet.')
        if parsed_args.formatter in ('table', 'value'):
            rates = {name: _in_lines(price) for name, price in rates.items()}
        return list(rates), list(rates.values())


class CloseBill(base.TagShowOne):
    """Freeze the whole cloud's bill for a period that has ended (admin only)"""

    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        usage.add_period(parser)
        parser.add_argument(
            '--accept-gaps',
            action='store_true',
            help='Close it although the ledger does not cover all of the period',
        )
        base.add_dry_run(parser)
        return parser

    def take_action(self, parsed_args: argparse.Namespace) -> Any:
        start, end = usage.period(self, parsed_args)
        if not (start and end):
            raise exceptions.CommandError('Give --month, or --start and --end.')
        bill = self.tags.costs.close_bill(
            start,
            end,
            parsed_args.restate,
            parsed_args.accept_gaps,
            parsed_args.dry_run,
        )
        self.warn(*bill.pop('gaps'))
        return list(bill), list(bill.values())


class ListBills(base.TagLister):
    """List the closed bills, with the project's total in each"""

    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        base.add_all_projects(parser)
        return parser

    def take_action(self, parsed_args: argparse.Namespace) -> base.Table:
        time = usage.minute if parsed_args.formatter == 'table' else str
        rows = [
            {
                'ID': bill['id'],
                'Start': time(bill['start']),
                'End': time(bill['end']),
                'Total': usage.money_cell(bill['total'], parsed_args.formatter),
                'Currency': bill['currency'],
                'Restated': bill['restate'],
                'Gaps': len(bill['gaps']),
            }
            for bill in self.tags.costs.bills()
        ]
        self.warn_of_one_project()
        return self.table(parsed_args, _BILL_COLUMNS, rows)


class ShowBill(usage.Report):
    """Show a closed bill, for each value of an EC2 tag"""

    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        _add_bill_options(parser)
        usage.add_grouping(parser, [Grouping.PROJECT, Grouping.VALUE])
        base.add_long(parser)
        return parser

    def take_action(self, parsed_args: argparse.Namespace) -> base.Table:
        bill = _find(self, parsed_args.bill)
        return self.report(
            parsed_args, self.tags.costs.bill(bill['id'], parsed_args.key)
        )


class ExportBill(base.TagCommand):
    """Write a closed bill to a CSV file, for finance or in FOCUS 1.2"""

    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        _add_bill_options(parser)
        parser.add_argument(
            'file',
            metavar='<file>',
            nargs='?',
            default=base.STANDARD_STREAM,
            help='The file (default: stdout)',
        )
        usage.add_grouping(parser, list(Grouping))
        parser.add_argument(
            '--focus', action='store_true', help='Write FOCUS 1.2, with every tag'
        )
        return parser

    def take_action(self, parsed_args: argparse.Namespace) -> None:
        costs, key, by = self.tags.costs, parsed_args.key, parsed_args.by
        if parsed_args.focus and (key or by):
            raise exceptions.CommandError('--focus takes neither --key nor --by.')
        bill = _find(self, parsed_args.bill)
        self.warn(*bill['gaps'])
        self.warn_of_one_project()
        if parsed_args.focus:
            usage.save(
                parsed_args.file, lambda file: costs.export_focus(file, bill['id'])
            )
        else:
            usage.save(
                parsed_args.file,
                lambda file: costs.export_bill(file, bill['id'], key, by),
            )


def _add_bill_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        'bill',
        metavar='<bill>',
        help='Its id, or its month, such as 2026-03 or "last month"',
    )
    parser.add_argument('--key', metavar='<key>', help='The key to group by')
    base.add_all_projects(parser)


def _find(command: base.TagCommand, given: str) -> dict[str, Any]:
    bills = command.tags.costs.bills()
    if ids.is_plain_uuid(wanted_id := given.strip().lower()):
        found = [bill for bill in bills if bill['id'] == wanted_id]
    else:
        start, end = dates.month(given)
        found = [
            bill for bill in bills if start <= times.parse(bill['start'], 'start') < end
        ]
    if len(found) != 1:
        raise exceptions.CommandError(
            f'{len(found)} closed bills match {errors.quoted(given)}. '
            f'"openstack ec2 tag bill list" shows their ids.'
        )
    return found[0]


def _in_lines(price: Any) -> str:
    lines = (
        [f'{name}: {price[name]}' for name in price]
        if isinstance(price, dict)
        else [str(price)]
    )
    return '\n'.join(map(terminal.printable, lines))
