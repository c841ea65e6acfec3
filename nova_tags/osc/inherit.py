"""``openstack ec2 tag copy`` and ``inherit``."""

import argparse
import contextlib
from typing import Any

from osc_lib import exceptions

from nova_tags import client
from nova_tags.client import bulk, hints, inheriting, type_names
from nova_tags.osc import base, modify


def _add_keys(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        '--key',
        metavar='<key>',
        action='append',
        default=[],
        help='Only the tag with this key (repeatable)',
    )


class Copy(modify.Change):
    """Copy a resource's EC2 tags, but for the "aws:" ones, to others"""

    shows_old_values = True

    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        parser.add_argument(
            '--from',
            dest='source',
            metavar='<resource>',
            required=True,
            help='Name, UUID or EC2 id of the resource that has the tags',
        )
        parser.add_argument(
            'targets', metavar='<target>', nargs='+', help='Name, UUID or EC2 id'
        )
        default = '(default: server, or else any)'
        base.add_type(parser, f'The type of --from {default}', '--from-type')
        base.add_type(parser, f"The targets' type {default}")
        _add_keys(parser)
        return parser

    def plan(self, parsed_args: argparse.Namespace) -> list[bulk.Step]:
        source = self._find(parsed_args.source, parsed_args.from_type)
        found = (self._find(given, parsed_args.type) for given in parsed_args.targets)
        targets = {target.resource_id: target for target in found}.values()
        held = inheriting.user_tags(source.tags)
        self.warn(*hints.about_absent_keys(parsed_args.key, held, '--key'))
        tags = inheriting.user_tags(held, parsed_args.key)
        steps = bulk.dry_run(self.tags, bulk.plan_update(targets, tags))
        if refusals := [step.problem for step in steps if step.problem]:
            raise exceptions.CommandError(
                '\n'.join([*refusals, 'Nothing was changed.'])
            )
        if not steps:
            why = 'the targets have these tags' if tags else 'there is no tag to copy'
            self.warn(f'Nothing to change: {why}.')
        return steps

    def _find(self, name_or_id: str, type_name: str | None) -> client.Resource:
        if not type_name:
            with contextlib.suppress(client.NotFound):
                return self.tags.find(name_or_id)
        return self.tags.find(name_or_id, type_name or type_names.EVERY_TYPE)


class Inherit(modify.Change):
    """Fill in the EC2 tags that resources lack from their servers and volumes"""

    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        base.add_types(parser)
        _add_keys(parser)
        return parser

    def plan(self, parsed_args: argparse.Namespace) -> list[bulk.Step]:
        self.warn(*hints.about_keys(parsed_args.key, '--key'))
        steps = inheriting.plan(self.tags, base.types(parsed_args), parsed_args.key)
        if not steps:
            self.warn('Nothing to change: no resource lacks a tag that it can inherit.')
        return steps
