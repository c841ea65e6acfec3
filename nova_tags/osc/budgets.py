"""``openstack ec2 tag budget``."""

import argparse
from typing import Any

from nova_tags.client import arguments
from nova_tags.model import errors
from nova_tags.osc import base, usage

_COLUMNS = ['Name', 'Tags', 'Amount', 'Spent', 'Forecast', 'Currency', 'State']


class SetBudget(base.TagCommand):
    """Create or replace a monthly budget for the resources that have an EC2 tag"""

    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        parser.add_argument('name', metavar='<name>', help="The budget's name")
        parser.add_argument(
            '--tag',
            metavar='<key=value>',
            type=arguments.tag,
            action='append',
            required=True,
            help='Count only what has this tag (repeatable)',
        )
        parser.add_argument(
            '--amount', metavar='<amount>', required=True, help='For each month'
        )
        return parser

    def take_action(self, parsed_args: argparse.Namespace) -> None:
        match: dict[str, str] = {}
        for key, value in parsed_args.tag:
            if match.setdefault(key, value) != value:
                raise errors.DuplicateKey(key)
        _, warnings = self.tags.costs.set_budget(
            parsed_args.name, match, parsed_args.amount
        )
        self.warn(*warnings)


class ListBudgets(base.TagLister):
    """List the budgets, with this month's spending"""

    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        base.add_all_projects(parser)
        return parser

    def take_action(self, parsed_args: argparse.Namespace) -> base.Table:
        budgets, warnings = self.tags.costs.budgets()
        self.warn(*warnings)
        rows = [_row(budget, parsed_args.formatter) for budget in budgets]
        return self.table(parsed_args, [*_COLUMNS, *self.project_columns], rows)


class DeleteBudget(base.TagCommand):
    """Delete a budget"""

    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        parser.add_argument('name', metavar='<name>', help="The budget's name")
        return parser

    def take_action(self, parsed_args: argparse.Namespace) -> None:
        self.tags.costs.delete_budget(parsed_args.name)


def _row(budget: dict[str, Any], formatter: str) -> dict[str, Any]:
    row = {
        'Name': budget['name'],
        'Tags': ', '.join(f'{key}={value}' for key, value in budget['match'].items()),
        'Currency': budget['currency'],
        'State': budget['state'],
        'Project ID': budget['project_id'],
    }
    for column in ('Amount', 'Spent', 'Forecast'):
        row[column] = usage.money_cell(budget[column.lower()], formatter)
    return row
