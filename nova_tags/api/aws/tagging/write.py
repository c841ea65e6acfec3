"""TagResources and UntagResources, which change what they can and name the rest."""

from nova_tags import policy
from nova_tags.api.aws import arns
from nova_tags.api.aws.action import Action, Arguments, Result
from nova_tags.model import errors, rules
from nova_tags.providers.caller import Caller
from nova_tags.service import Service


def tag_resources(service: Service, caller: Caller, arguments: Arguments) -> Result:
    return _change(service, caller, arguments, rules.Edit(arguments['Tags']))


def untag_resources(service: Service, caller: Caller, arguments: Arguments) -> Result:
    edit = rules.Edit(remove=list(map(rules.Removal, arguments['TagKeys'])))
    return _change(service, caller, arguments, edit)


def _change(
    service: Service, caller: Caller, arguments: Arguments, edit: rules.Edit
) -> Result:
    named, failed = {}, {}
    for arn in arguments['ResourceARNList']:
        try:
            named[arn] = arns.reference(caller, arn)
        except errors.TagError as error:
            failed[arn] = error
    refused = service.tags.change_where_possible(caller, list(named.values()), edit)
    failed |= {
        arn: refused[reference]
        for arn, reference in named.items()
        if reference in refused
    }
    return {
        'FailedResourcesMap': {arn: _failure(error) for arn, error in failed.items()}
    }


def _failure(error: errors.TagError) -> Result:
    is_generic = error.reason == errors.TagError.reason
    return {
        'StatusCode': 400,
        'ErrorCode': 'InvalidParameterException' if is_generic else error.reason,
        'ErrorMessage': str(error),
    }


TAG_RESOURCES = Action(
    'TagResources', tag_resources, [policy.WRITE], ['ResourceARNList', 'Tags']
)
UNTAG_RESOURCES = Action(
    'UntagResources', untag_resources, [policy.WRITE], ['ResourceARNList', 'TagKeys']
)
