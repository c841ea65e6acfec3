"""``openstack ec2 tag guest``."""

import argparse
from typing import Any

from nova_tags.model.resource_types import INSTANCE
from nova_tags.osc import base


class Guest(base.TagLister):
    """Show or set whether servers can read their EC2 tags from the metadata service"""

    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        parser.add_argument(
            'servers', metavar='<server>', nargs='+', help='Name, UUID or EC2 id'
        )
        switch = parser.add_mutually_exclusive_group()
        for flag, enabled, wording in [
            ('--enable', True, 'Let every process in the guest read all of its tags'),
            ('--disable', False, 'Hide them again'),
        ]:
            switch.add_argument(
                flag, dest='enabled', action='store_const', const=enabled, help=wording
            )
        return parser

    def take_action(self, parsed_args: argparse.Namespace) -> base.Table:
        servers = [
            self.tags.find(given, INSTANCE.name) for given in parsed_args.servers
        ]
        rows = []
        for server in servers:
            uuid = server.resource_id
            if parsed_args.enabled is None:
                access = self.tags.guest_access(uuid)
            else:
                access = self.tags.set_guest_access(uuid, parsed_args.enabled)
            if access.enabled and access.unlisted_keys:
                self.warn(
                    f"These keys do not suit a path, so are not in {uuid}'s list: "
                    + ', '.join(map(repr, access.unlisted_keys))
                )
            rows.append((uuid, server.name, access.enabled))
        return ('ID', 'Name', 'Enabled'), rows
