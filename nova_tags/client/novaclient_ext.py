"""The python-novaclient extension: ``client.ec2_tags``, and ``nova ec2-tag-*``."""

import argparse
import sys
from collections.abc import Iterable
from typing import Any

from keystoneauth1 import adapter
from novaclient import base, utils

from nova_tags.client import api, arguments, hints, records, terminal, type_names
from nova_tags.model import rules

_ADAPTER_SETTINGS = (
    'auth',
    'endpoint_override',
    'interface',
    'region_name',
    'service_name',
    'service_type',
)


class Ec2TagManager(base.Manager):
    """Has every method of ``nova_tags.client.Client``."""

    def __getattr__(self, name: str) -> Any:
        # novaclient's own adapter has another signature for its requests.
        http = self.api.client
        settings = {setting: getattr(http, setting) for setting in _ADAPTER_SETTINGS}
        return getattr(api.Client(adapter.Adapter(http.session, **settings)), name)


_resource = utils.arg('resource', metavar='<resource>', help='Name, UUID or EC2 id.')
_type = utils.arg(
    '--type',
    metavar='<type>',
    type=type_names.resolve,
    action=arguments.StoreOnce,
    help='Resource type (default: instance).',
)


def _find(cs: Any, args: argparse.Namespace) -> records.Resource:
    return cs.ec2_tags.find(args.resource, args.type)


def _warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        print(f'Warning: {terminal.printable(warning)}', file=sys.stderr)


@utils.arg('--key', metavar='<key>', action='append', help='Only this key.')
@utils.arg('--value', metavar='<value>', action='append', help='Only this value.')
@utils.arg('--type', metavar='<type>', action='append', help='Only this type.')
def do_ec2_tag_list(cs: Any, args: argparse.Namespace) -> None:
    """List EC2 tags."""
    types = type_names.resolve_all(args.type)
    tags = cs.ec2_tags.list(types, key=args.key, value=args.value)
    rows = [
        tag._replace(
            key=terminal.printable(tag.key), value=terminal.printable(tag.value)
        )
        for tag in tags
    ]
    utils.print_list(rows, ['Resource Type', 'Resource ID', 'Key', 'Value'])


@_type
@_resource
def do_ec2_tag_show(cs: Any, args: argparse.Namespace) -> None:
    """Show a resource's EC2 tags."""
    tags = _find(cs, args).tags
    shown = {
        terminal.printable(key): terminal.printable(value)
        for key, value in tags.items()
    }
    utils.print_dict(shown, 'Key')


@_type
@_resource
@utils.arg('tags', metavar='<key=value>', nargs='+', type=arguments.tag, help='Tags.')
def do_ec2_tag_set(cs: Any, args: argparse.Namespace) -> None:
    """Set EC2 tags on a resource."""
    _warn(hints.about_tags(args.tags))
    resource = _find(cs, args)
    cs.ec2_tags.update(
        resource.resource_type, resource.resource_id, rules.from_pairs(args.tags)
    )


@_type
@_resource
@utils.arg('keys', metavar='<key>', nargs='+', help='Keys of the tags to remove.')
def do_ec2_tag_unset(cs: Any, args: argparse.Namespace) -> None:
    """Remove EC2 tags from a resource."""
    resource = _find(cs, args)
    _warn(hints.about_absent_keys(args.keys, resource.tags))
    cs.ec2_tags.update(
        resource.resource_type, resource.resource_id, dict.fromkeys(args.keys)
    )
