"""``openstack stack dependency list``."""

import argparse
from typing import Any

from heatclient import exc
from osc_lib import exceptions
from osc_lib.command import command

from nova_tags.client import stack_graph


class ListDependencies(command.Lister):
    """List a stack's dependencies: written, added by Heat, or on another stack"""

    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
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
        self.app.stdout.write(stack_graph.as_dot(self._stack_name, data))
        return 0
