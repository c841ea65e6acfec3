"""The commands for tag policies, and for checking resources against them."""

import argparse
import json
import shutil
from collections.abc import Sequence
from typing import Any

from nova_tags.client import records, repair, terminal, type_names
from nova_tags.osc import base, policy_files

_FINDINGS, _ERROR = 1, 2
_BRIEF_COLUMNS = ['Resource', 'Project', 'Message', 'Repair', 'Result']


def _add_name(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('name', metavar='<name>', help="The policy's name")


class ListPolicies(base.TagLister):
    """List the EC2 tag policies that the project owns or is bound by"""

    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        base.add_all_projects(parser)
        return parser

    def take_action(self, parsed_args: argparse.Namespace) -> base.Table:
        rows = []
        for policy in self.tags.policies():
            types = policy.get('resource_types') or [type_names.EVERY_TYPE]
            if parsed_args.formatter == 'table':
                types = map(type_names.usual, types)
            rows.append(
                {
                    'Name': policy['name'],
                    'Mode': policy['mode'],
                    'Owner': policy['project_id'] or 'cloud',
                    'Resource Types': ', '.join(types),
                    'Keys': ', '.join(policy.get('keys', ())),
                    'Project ID': policy['project_id'],
                }
            )
        columns = ['Name', 'Mode', 'Owner', 'Resource Types', 'Keys']
        if self.tags.covers_all_projects:
            columns.append('Project')
        return self.table(parsed_args, columns, rows)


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
        lines = (
            line if isinstance(line, str) else json.dumps(line, ensure_ascii=False)
            for line in value
        )
        return '\n'.join(map(terminal.printable, lines))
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
        base.add_long(parser)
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
        checked = [filters.draft] if filters.draft else self.tags.policies()
        if not checked:
            self.warn('No policy applies, so nothing is checked.')
        if any(policy.get('expiry') or policy.get('schedules') for policy in checked):
            self.warn(
                '"openstack ec2 tag lifecycle" shows the expiry and the schedules.'
            )
        columns = [*base.RESOURCE_COLUMNS, 'Policy', 'Key', 'Value']
        columns += ['Problem', 'Message', 'Repair', *self.project_columns]
        if not (parsed_args.max_width or parsed_args.long or parsed_args.columns):
            parsed_args.max_width = shutil.get_terminal_size().columns
        if not parsed_args.repair:
            if parsed_args.dry_run:
                self.warn('--dry-run matters only with --repair.')
            violations = repair.check(self.tags, filters)
            self._has_findings = bool(violations)
            self.footer = _summary(violations)
            return self.table(
                parsed_args, columns, map(_row, violations), _BRIEF_COLUMNS
            )
        outcomes = self._repair(filters, parsed_args.dry_run)
        self._has_findings = any(
            parsed_args.dry_run or not outcome.is_repaired for outcome in outcomes
        )
        rows = (
            {**_row(outcome.violation), 'Result': _result(outcome, parsed_args.dry_run)}
            for outcome in outcomes
        )
        self.footer = _repair_summary(outcomes, parsed_args.dry_run)
        return self.table(parsed_args, [*columns, 'Result'], rows, _BRIEF_COLUMNS)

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


def _summary(violations: Sequence[records.Violation]) -> str:
    if not violations:
        return 'No violations.'
    resources = {violation.resource_id for violation in violations}
    repairable = sum(bool(violation.repair) for violation in violations)
    return (
        f'Violations: {len(violations)}. Resources: {len(resources)}. '
        f'Repairable with --repair: {repairable}.'
    )


def _repair_summary(outcomes: Sequence[repair.Outcome], dry_run: bool) -> str:
    repaired = sum(outcome.is_repaired for outcome in outcomes)
    done = 'Would repair' if dry_run else 'Repaired'
    return f'{done}: {repaired}. Left: {len(outcomes) - repaired}.'


def _result(outcome: repair.Outcome, dry_run: bool) -> str:
    if outcome.is_repaired:
        return 'would repair' if dry_run else 'repaired'
    return f'skipped: {outcome.problem}' if outcome.problem else 'left'
