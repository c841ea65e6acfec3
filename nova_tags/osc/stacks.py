"""``openstack stack dependency list`` and ``openstack stack preflight``."""

import argparse
from typing import Any

from heatclient import exc
from osc_lib import exceptions
from osc_lib.command import command

from nova_tags import client
from nova_tags.client import arguments, terminal
from nova_tags.model import compliance
from nova_tags.model.policies import Policy
from nova_tags.model.scope import ALL_PROJECTS, Scope
from nova_tags.osc import preflight, stack_graph


class ListDependencies(command.Lister):
    """List a stack's dependencies: written, added by Heat, or on another stack"""

    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        arguments.refuse_repeats(parser)
        parser.add_argument('stack', metavar='<stack>', help='Name or ID of the stack')
        parser.add_argument('--dot', action='store_true', help='Write Graphviz text')
        return parser

    def take_action(self, parsed_args: argparse.Namespace) -> Any:
        clients: Any = self.app.client_manager
        heat = clients.orchestration
        try:
            stack = heat.stacks.get(parsed_args.stack, resolve_outputs=False)
        except exc.HTTPNotFound:
            raise exceptions.CommandError(
                f'Stack not found: {parsed_args.stack}'
            ) from None
        self._stack_name = stack.stack_name
        columns = ('Resource', 'Depends On', 'Stack', 'Kind', 'Through')
        return columns, stack_graph.dependencies(heat, stack)

    def produce_output(
        self, parsed_args: argparse.Namespace, column_names: Any, data: Any
    ) -> int:
        if not parsed_args.dot:
            return super().produce_output(parsed_args, column_names, data)
        dot = stack_graph.as_dot(self._stack_name, data)
        self.app.stdout.write(terminal.document(dot, self.app.stdout))
        return 0


class Preflight(command.Lister):
    """List the stacks that switching the nova-tags plugin on or off would change"""

    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        arguments.refuse_repeats(parser)
        parser.add_argument(
            '--all-projects', action='store_true', help='Every project (admin only)'
        )
        parser.add_argument(
            '--switch',
            choices=(preflight.ON, preflight.OFF),
            help='Only this way (default: off if Heat has the ec2_tags property, '
            'and else both)',
        )
        return parser

    def take_action(self, parsed_args: argparse.Namespace) -> Any:
        clients: Any = self.app.client_manager
        heat, login = clients.orchestration, clients.auth_ref
        # Heat would answer anyone else with one project's stacks, and no error.
        if parsed_args.all_projects and 'admin' not in login.role_names:
            raise exceptions.CommandError('--all-projects needs the admin role')
        scope = ALL_PROJECTS if parsed_args.all_projects else Scope(login.project_id)
        if parsed_args.switch:
            switches = [parsed_args.switch]
        else:
            switches = preflight.default_switches(heat)
        policies = self._enforced_policies(scope) if preflight.ON in switches else []

        columns = ['Stack', 'ID', 'Resource', 'Switch', 'Effect']
        if scope.is_all_projects:
            columns.append('Project')
        rows = []
        for stack, finding in preflight.check_stacks(heat, scope, switches, policies):
            row = [stack['stack_name'], stack['id'], *finding]
            if scope.is_all_projects:
                row.append(stack.get('project'))
            rows.append(row)
        self._has_findings = bool(rows)
        return columns, rows

    def _enforced_policies(self, scope: Scope) -> list[Policy]:
        clients: Any = self.app.client_manager
        tag_client = client.Client(clients.sdk_connection.compute)
        if scope.is_all_projects:
            tag_client = tag_client.for_all_projects()
        try:
            views = tag_client.policies()
        except client.NotInstalled:
            return []
        return compliance.enforced(map(Policy.from_view, views))

    def run(self, parsed_args: argparse.Namespace) -> int:
        return super().run(parsed_args) or int(self._has_findings)
