"""ARNs of the resources that take tags."""

import re

from nova_tags.model import errors
from nova_tags.resources import base, lookup, types
from nova_tags.resources.caller import Caller

# As AWS has it, these belong to no account.
_WITHOUT_ACCOUNT = ('image', 'snapshot')
_ARN = re.compile(r'arn:aws:ec2:([^:]*):([^:]*):([a-z-]+)/([^/]+)')


def has_account(kind: base.ResourceType) -> bool:
    return kind.name not in _WITHOUT_ACCOUNT


def of(
    caller: Caller, kind: base.ResourceType, uuid: str, owner: str | None = None
) -> str:
    account = (owner or caller.project_id) if has_account(kind) else ''
    region = caller.remote.region or ''
    return f'arn:aws:ec2:{region}:{account}:{kind.name}/{kind.ec2_id(uuid)}'


def reference(caller: Caller, arn: str) -> lookup.Reference:
    """Tools fill in the region that they sign for, and an account or none."""
    found = _ARN.fullmatch(arn)
    kind = types.TYPES.get(found[3]) if found else None
    if not (found and kind and (named := lookup.reference(found[4], kind))):
        raise errors.InvalidInput(
            f'{errors.quoted(arn)} is not the ARN of a resource that takes tags here'
        )
    others = caller.remote.public_urls('compute').keys() - {caller.remote.region}
    is_elsewhere = caller.remote.region is not None and found[1] in others
    is_ours = found[2] in ('', caller.project_id) or kind.can_be_shared
    if is_elsewhere or not is_ours:
        raise lookup.not_found([named])
    return named
