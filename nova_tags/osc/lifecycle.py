"""``openstack ec2 tag lifecycle`` and ``openstack ec2 tag renew``."""

import argparse
import itertools
from typing import Any

from osc_lib import exceptions

from nova_tags.osc import base, policy_files, usage

_MOST_TAKEN = 1000


class Lifecycle(base.TagLister):
    """List what expiry and schedules will do to servers, or have done"""

    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        which = parser.add_mutually_exclusive_group()
        which.add_argument(
            '--policy-file',
            metavar='<file>',
            help='What this draft would do; it is not stored',
        )
        which.add_argument(
            '--history',
            action='store_true',
            help=f'The last {_MOST_TAKEN} steps that were taken',
        )
        parser.add_argument(
            '--guards', action='store_true', help='List the resources that guards match'
        )
        base.add_all_projects(parser)
        return parser

    def take_action(self, parsed_args: argparse.Namespace) -> base.Table:
        path = parsed_args.policy_file
        draft = None if path is None else policy_files.load(path)
        if parsed_args.guards:
            return self._guarded(parsed_args, draft)
        if parsed_args.history:
            steps = list(itertools.islice(self.tags.lifecycle.taken(), _MOST_TAKEN))
            time_field, fields = (
                'taken_at',
                ['step', 'name', 'policy', 'outcome', 'detail'],
            )
        else:
            coming = self.tags.lifecycle.coming(draft)
            self.warn(*coming.warnings)
            steps = [*coming.steps, *coming.spared]
            time_field, fields = 'due_at', ['step', 'name', 'policy', 'mode', 'spared']
        self.warn_of_one_project()
        headings = {
            field: field.replace('_', ' ').title() for field in [time_field, *fields]
        }
        rows = []
        for step in steps:
            if parsed_args.formatter == 'table':
                step[time_field] = f'{usage.minute(step[time_field])} UTC'
            row = {heading: step[field] or '' for field, heading in headings.items()}
            rows.append(
                row
                | {'Resource ID': step['resource_id'], 'Project ID': step['project_id']}
            )
        columns = [*headings.values(), 'Resource ID', *self.project_columns]
        return self.table(parsed_args, columns, rows)

    def _guarded(
        self, parsed_args: argparse.Namespace, draft: dict[str, Any] | None
    ) -> base.Table:
        if parsed_args.history:
            raise exceptions.CommandError('Give --guards or --history, not both.')
        rows = [
            {
                'Resource Type': row['resource_type'],
                'Resource ID': row['resource_id'],
                'Name': row['name'],
                'Policy': row['policy'],
                'Mode': row['mode'],
                'Deny': ', '.join(row['deny']),
                'Project ID': row['project_id'],
            }
            for row in self.tags.lifecycle.guarded(draft)
        ]
        columns = [
            *base.RESOURCE_COLUMNS,
            'Policy',
            'Mode',
            'Deny',
            *self.project_columns,
        ]
        return self.table(parsed_args, columns, rows)


class Renew(base.TagShowOne):
    """Move a server's expiry date as far ahead as its tag policy allows"""

    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        parser.add_argument(
            'server', metavar='<server>', help="The server's name or id"
        )
        return parser

    def take_action(self, parsed_args: argparse.Namespace) -> Any:
        server = self.tags.find(parsed_args.server)
        return ['expires'], [self.tags.lifecycle.renew(server.resource_id)]
