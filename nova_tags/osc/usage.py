"""``openstack ec2 tag usage``, and what it shares with the commands for bills."""

import argparse
import datetime
import pathlib
import shutil
import sys
import tempfile
from collections.abc import Callable
from decimal import Decimal
from typing import IO, Any

from osc_lib import exceptions

from nova_tags.client import billing, dates, documents, hints, records, terminal
from nova_tags.model import errors, meters, money, times
from nova_tags.model.statements import Grouping
from nova_tags.osc import base

_UNTAGGED = '(untagged)'
_BAR_WIDTH = 20
# What the formats for programs round hours and unclosed costs to.
_DIGITS = 6


class Report(base.TagLister):
    """A table with a line for each value of a key."""

    def report(
        self,
        parsed_args: argparse.Namespace,
        usage: records.Usage,
        unit: Decimal = money.CENT,
    ) -> base.Table:
        self.warn(*usage.warnings)
        is_by_value = parsed_args.by == Grouping.VALUE
        lines = billing.with_shares((is_by_value and usage.totals) or usage.rows)
        if parsed_args.key and all(line.hours.value is None for line in lines):
            key = errors.quoted(parsed_args.key)
            self.warn(f'No hours in this period are under a tag with the key {key}.')
            self.warn(*hints.about_keys([parsed_args.key], '--key'))
            self.warn_of_one_project()
        self.footer = f'From {minute(usage.start)} to {minute(usage.end)} UTC.'
        rows = [_row(line, parsed_args.formatter) for line in lines]
        last_columns = ['Share'] if is_by_value else ['Share', *self.project_columns]
        if usage.total is not None:
            costs = _costs(lines, unit)
            for row, cost in zip(rows, costs, strict=True):
                row['Cost'] = money_cell(cost, parsed_args.formatter)
            total = money.text(money.rounded(sum(costs, money.ZERO), unit))
            self.footer += f' Total: {total} {usage.currency}'.rstrip()
            last_columns.insert(0, 'Cost')
        labels = [meter.label for meter in meters.METERS.values()]
        used = [
            meter.label
            for meter in meters.METERS.values()
            if any(line.hours.amounts[meter.name] for line in lines)
        ]
        brief = ['Value', *used, *last_columns]
        return self.table(parsed_args, ['Value', *labels, *last_columns], rows, brief)


class Usage(Report):
    """Show resources' hours, and their cost, for each value of an EC2 tag"""

    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        _add_usage_options(parser)
        add_grouping(parser, [Grouping.PROJECT, Grouping.VALUE])
        base.add_long(parser)
        return parser

    def take_action(self, parsed_args: argparse.Namespace) -> base.Table:
        usage = self.tags.usage(**_usage_arguments(self, parsed_args))
        is_for_people = parsed_args.formatter == 'table'
        unit = money.CENT if is_for_people else Decimal(10) ** -_DIGITS
        return self.report(parsed_args, usage, unit)


class ExportUsage(base.TagCommand):
    """Write resources' hours, and their cost, to a CSV file for finance"""

    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        parser.add_argument('file', metavar='<file>', help='The file, or - for stdout')
        _add_usage_options(parser)
        add_grouping(parser, list(Grouping))
        return parser

    def take_action(self, parsed_args: argparse.Namespace) -> None:
        arguments = _usage_arguments(self, parsed_args)
        self.warn(*self.tags.usage(**arguments).warnings)
        save(
            parsed_args.file,
            lambda file: self.tags.export_usage(file, by=parsed_args.by, **arguments),
        )


def add_period(parser: argparse.ArgumentParser) -> None:
    for flag, parse, wording in [
        ('--start', dates.parse, 'From this time'),
        ('--end', dates.parse, 'Up to this time'),
        ('--month', dates.month, 'A whole month, such as 2026-03 or "last month"'),
    ]:
        parser.add_argument(
            flag, metavar='<time>', type=base.argument_type(parse), help=wording
        )
    parser.add_argument(
        '--restate',
        action='store_true',
        help="Count all of a resource's hours under the latest value that it had",
    )


def period(
    command: base.TagCommand, parsed_args: argparse.Namespace
) -> tuple[Any, Any]:
    start, end = parsed_args.start, parsed_args.end
    if parsed_args.month:
        if start or end:
            raise exceptions.CommandError('Give --month, or --start and --end.')
        return parsed_args.month
    if end and (warning := dates.about_end(end)):
        command.warn(warning)
    return start and start.start, end and end.start


def add_grouping(parser: argparse.ArgumentParser, choices: list[Grouping]) -> None:
    parser.add_argument(
        '--by',
        choices=[choice.value for choice in choices],
        help='What has a line; "value" adds up across projects (default: project)',
    )


def save(path: str, download: Callable[[IO[bytes]], object]) -> None:
    """A download that fails leaves an earlier file of that name as it was."""
    if pathlib.Path(path).suffix.lower() in ('.xlsx', '.xls', '.ods', '.json'):
        raise exceptions.CommandError('The file is CSV, so name it .csv.')
    with tempfile.TemporaryFile() as complete:
        download(complete)
        complete.seek(0)
        if path != base.STANDARD_STREAM:
            with pathlib.Path(path).open('wb') as file:
                shutil.copyfileobj(complete, file)
        elif sys.stdout.isatty():
            text = documents.text_of(complete.read())
            sys.stdout.write(terminal.document(text, sys.stdout))
        else:
            shutil.copyfileobj(complete, sys.stdout.buffer)


def load_rates(path: str) -> dict[str, Any]:
    return billing.rates(base.read_file(path, documents.MAX_BYTES))


def minute(time: str) -> str:
    return times.minute(datetime.datetime.fromisoformat(time))


def money_cell(amount: Decimal | str, formatter: str) -> Decimal | float:
    """JSON and YAML have no decimal numbers."""
    return float(amount) if formatter in ('json', 'yaml') else Decimal(amount)


def _add_usage_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        '--key', metavar='<key>', required=True, help='The key to group by'
    )
    add_period(parser)
    parser.add_argument(
        '--rates',
        metavar='<file>',
        help="YAML or JSON with prices, in place of the cloud's",
    )
    base.add_all_projects(parser)
    parser.epilog = 'The period is this month so far, unless it is given.'


def _usage_arguments(
    command: base.TagCommand, parsed_args: argparse.Namespace
) -> dict[str, Any]:
    rates = None if parsed_args.rates is None else load_rates(parsed_args.rates)
    start, end = period(command, parsed_args)
    return {
        'key': parsed_args.key,
        'start': start,
        'end': end,
        'restate': parsed_args.restate,
        'rates': rates,
    }


def _costs(lines: list[billing.Line], unit: Decimal) -> list[Decimal]:
    if unit == money.CENT:
        return [line.hours.cost or money.rounded(money.ZERO) for line in lines]
    unrounded = [line.hours.unrounded_cost or money.ZERO for line in lines]
    return money.round_to_total(
        unrounded, money.rounded(sum(unrounded, money.ZERO), unit), unit
    )


def _row(line: billing.Line, formatter: str) -> dict[str, Any]:
    digits = 2 if formatter == 'table' else _DIGITS
    row: dict[str, Any] = {
        'Value': base.or_absent(line.hours.value, _UNTAGGED, formatter),
        'Share': round(line.share, digits),
        'Project ID': line.hours.project_id,
        'Project': line.hours.project_name or line.hours.project_id,
    }
    for meter in meters.METERS.values():
        row[meter.label] = round(line.hours.amounts[meter.name], digits)
    if formatter == 'table':
        bar = '#' * round(line.share * _BAR_WIDTH)
        row['Share'] = f'{line.share:6.1%} {bar}'
    return row
