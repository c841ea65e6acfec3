"""The commands for tag policies, and for checking resources against them."""

import argparse
import json
from typing import Any

from nova_tags.client import documents, records, repair, terminal
from nova_tags.osc import base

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
                each['name'],
                each['mode'],
                each['project_id'] or 'cloud',
                ', '.join(each.get('resource_types') or ['all']),
                ', '.join(each['keys']),
            )
            for each in self.tags.policies(parsed_args.all_projects)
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
        value = [f'{k}: {json.dumps(v, ensure_ascii=False)}' for k, v in value.items()]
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
        policy = documents.policy(base.read(parsed_args.file, documents.MAX_BYTES))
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
            help='Mend letter case and fill in defaults',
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
        path, everywhere = parsed_args.policy_file, parsed_args.all_projects
        scope = repair.Scope(
            base.types(parsed_args),
            policy=parsed_args.policy,
            all_projects=everywhere,
            draft=None
            if path is None
            else documents.policy(base.read(path, documents.MAX_BYTES)),
        )
        self.warn_of_one_project(parsed_args)
        if not (scope.draft or self.tags.policies(everywhere)):
            self.warn('No policy applies, so nothing is checked.')
        columns = ['Resource Type', 'Resource ID', 'Name', 'Policy', 'Key', 'Value']
        columns += ['Problem', 'Message', 'Repair', *['Project ID'] * everywhere]
        if not parsed_args.repair:
            rows = [_row(each, everywhere) for each in self.tags.compliance(*scope)]
            self._has_findings = bool(rows)
            return columns, rows
        outcomes = self._repair(scope, parsed_args.dry_run)
        self._has_findings = any(
            parsed_args.dry_run or not each.is_mended for each in outcomes
        )
        return [*columns, 'Result'], (
            (*_row(each.violation, everywhere), _result(each, parsed_args.dry_run))
            for each in outcomes
        )

    def _repair(self, scope: repair.Scope, dry_run: bool) -> list[repair.Outcome]:
        plan = repair.plan(self.tags, scope)
        if dry_run:
            return repair.foresee(plan._replace(steps=self.foresee(plan.steps)))
        with self.progress(len(plan.steps)) as advance:
            outcomes = repair.apply(self.tags, plan, advance)
        if any(each.is_mended for each in outcomes):
            self.offer_undo()
        return outcomes


def _row(found: records.Violation, with_project: bool) -> list[Any]:
    return [
        found.resource_type,
        found.resource_id,
        found.name,
        found.policy,
        found.key,
        found.value,
        found.problem,
        found.message,
        base.described(found.repair or {}),
        *[found.project_id] * with_project,
    ]


def _result(outcome: repair.Outcome, dry_run: bool) -> str:
    if outcome.is_mended:
        return 'would repair' if dry_run else 'repaired'
    return f'skipped: {outcome.problem}' if outcome.problem else 'left'
