"""GetCallerIdentity."""

from nova_tags import policy
from nova_tags.api.aws.action import Action, Arguments, Result, by_name
from nova_tags.providers.caller import Caller
from nova_tags.service import Service


def get_caller_identity(
    service: Service, caller: Caller, arguments: Arguments
) -> Result:
    return {
        'UserId': caller.context.user_id,
        'Account': caller.project_id,
        'Arn': f'arn:aws:iam::{caller.project_id}:user/{caller.context.user_name}',
    }


ACTIONS = by_name(
    Action('GetCallerIdentity', get_caller_identity, [policy.IDENTIFY], [])
)
