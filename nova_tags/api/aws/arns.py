"""ARNs of the resources that take tags."""

import re

from nova_tags.model import errors
from nova_tags.providers import base, lookup, registry
from nova_tags.providers.caller import Caller

_ARN = re.compile(
    r'arn:aws:ec2:(?P<region>[^:]*):(?P<account>[^:]*):(?P<type>[a-z-]+)/(?P<id>[^/]+)'
)


def of(
    caller: Caller, provider: base.Provider, uuid: str, owner: str | None = None
) -> str:
    account = (owner or caller.project_id) if provider.type.has_account_in_arn else ''
    region = caller.remote.region or ''
    return f'arn:aws:ec2:{region}:{account}:{provider.name}/{provider.ec2_id(uuid)}'


def reference(caller: Caller, arn: str) -> lookup.Reference:
    """Tools fill in the region that they sign for, and an account or none."""
    found = _ARN.fullmatch(arn)
    provider = registry.BY_TYPE.get(found['type']) if found else None
    if not (found and provider and (named := lookup.reference(found['id'], provider))):
        raise errors.InvalidInput(
            f'{errors.quoted(arn)} is not the ARN of a resource that takes tags here'
        )
    others = caller.remote.public_urls('compute').keys() - {caller.remote.region}
    is_elsewhere = caller.remote.region is not None and found['region'] in others
    is_ours = found['account'] in ('', caller.project_id) or provider.can_be_shared
    if is_elsewhere or not is_ours:
        raise lookup.not_found([named])
    return named
