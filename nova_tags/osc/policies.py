"""The commands for tag policies, and for checking resources against them."""

import argparse
import json
from typing import Any

from nova_tags.client import records, repair, terminal
from nova_tags.osc import base, policy_files

_FINDINGS, _ERROR = 1, 2


def _add_name(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('name', metavar='<name>', help="The policy's name")


class ListPolicies(base.TagLister):
    """List the EC2 tag policies that the project owns or is bound by"""

    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        base.add_all_projects(parser)
        return parser

    def take_action(self, parsed_args: argparse.Namespace) -> base.Table:
        return ('Name', 'Mode', 'Owner', 'Resource Types', 'Keys'), (
            (
                policy['name'],
                policy['mode'],
                policy['project_id'] or 'cloud',
                ', '.join(policy.get('resource_types') or ['all']),
                ', '.join(policy['keys']),
            )
            for policy in self.tags.policies()
        )


class ShowPolicy(base.TagShowOne):
    """Show an EC2 tag policy; with -f yaml, as a file that "policy set" takes"""

    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        _add_name(parser)
        return parser

    def take_action(self, parsed_args: argparse.Namespace) -> Any:
        policy = self.tags.get_policy(parsed_args.name)
        if parsed_args.formatter == 'table':
            policy = {field: _in_lines(value) for field, value in policy.items()}
        return list(policy), list(policy.values())


def _in_lines(value: Any) -> Any:
    if isinstance(value, dict):
        value = [
            f'{key}: {json.dumps(rules, ensure_ascii=False)}'
            for key, rules in value.items()
        ]
    if isinstance(value, list):
        return '\n'.join(map(terminal.printable, value))
    return value


class SetPolicy(base.TagCommand):
    """Create or replace an EC2 tag policy"""

    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        _add_name(parser)
        parser.add_argument(
            'file', metavar='<file>', help='The policy in YAML or JSON, or - for stdin'
        )
        return parser

    def take_action(self, parsed_args: argparse.Namespace) -> None:
        policy = policy_files.load(parsed_args.file)
        _, warnings = self.tags.set_policy(parsed_args.name, policy)
        self.warn(*warnings)


class DeletePolicy(base.TagCommand):
    """Delete an EC2 tag policy"""

    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        _add_name(parser)
        return parser

    def take_action(self, parsed_args: argparse.Namespace) -> None:
        self.tags.delete_policy(parsed_args.name)


class Check(base.TagLister):
    """List what breaks EC2 tag policies; exit with 1 if any does, and 2 on an error"""

    # Or the shell would log in before run(), and exit with 1 if that failed.
    auth_required = False

    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        against = parser.add_mutually_exclusive_group()
        against.add_argument(
            '--policy',
            metavar='<name>',
            action='append',
            help='Only against this policy (repeatable)',
        )
        against.add_argument(
            '--policy-file',
            metavar='<file>',
            help='Against this draft, which is not stored',
        )
        base.add_types(parser)
        base.add_all_projects(parser)
        parser.add_argument(
            '--repair',
            action='store_true',
            help='Repair letter case and fill in defaults',
        )
        base.add_dry_run(parser)
        return parser

    def run(self, parsed_args: argparse.Namespace) -> int:
        try:
            self.auth_required = True
            self.app.prepare_to_run_command(self)
            super().run(parsed_args)
        except BrokenPipeError:
            raise
        except Exception as error:
            self.log.error('%s', error, exc_info=self.app.options.debug)
            return _ERROR
        return _FINDINGS if self._has_findings else 0

    def take_action(self, parsed_args: argparse.Namespace) -> base.Table:
        path = parsed_args.policy_file
        filters = repair.Filters(
            resource_type=base.types(parsed_args),
            policy=parsed_args.policy,
            draft=None if path is None else policy_files.load(path),
        )
        self.warn_of_one_project()
        if not (filters.draft or self.tags.policies()):
            self.warn('No policy applies, so nothing is checked.')
        columns = [*base.RESOURCE_COLUMNS, 'Policy', 'Key', 'Value']
        columns += ['Problem', 'Message', 'Repair', *self.project_columns]
        if not parsed_args.repair:
            violations = repair.check(self.tags, filters)
            self._has_findings = bool(violations)
            return base.table(columns, map(_row, violations))
        outcomes = self._repair(filters, parsed_args.dry_run)
        self._has_findings = any(
            parsed_args.dry_run or not outcome.is_repaired for outcome in outcomes
        )
        rows = (
            {**_row(outcome.violation), 'Result': _result(outcome, parsed_args.dry_run)}
            for outcome in outcomes
        )
        return base.table([*columns, 'Result'], rows)

    def _repair(self, filters: repair.Filters, dry_run: bool) -> list[repair.Outcome]:
        plan = repair.plan(self.tags, filters)
        if dry_run:
            checked = plan._replace(steps=self.dry_run(plan.steps))
            return repair.expected_outcomes(checked)
        with self.progress(len(plan.steps)) as advance:
            outcomes = repair.apply(self.tags, plan, advance)
        if any(outcome.is_repaired for outcome in outcomes):
            self.offer_undo()
        return outcomes


def _row(violation: records.Violation) -> dict[str, Any]:
    return {
        **base.resource_cells(violation),
        'Policy': violation.policy,
        'Key': violation.key,
        'Value': violation.value,
        'Problem': violation.problem,
        'Message': violation.message,
        'Repair': base.describe_changes(violation.repair or {}),
    }


def _result(outcome: repair.Outcome, dry_run: bool) -> str:
    if outcome.is_repaired:
        return 'would repair' if dry_run else 'repaired'
    return f'skipped: {outcome.problem}' if outcome.problem else 'left'
