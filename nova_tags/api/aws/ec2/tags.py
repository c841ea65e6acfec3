"""CreateTags, DeleteTags and DescribeTags."""

from nova_tags import policy
from nova_tags.api.aws import faults
from nova_tags.api.aws.action import Action, Arguments, Result
from nova_tags.api.aws.ec2.arguments import (
    FILTERS_AND_PAGES,
    given_filters,
    given_tags,
    page_size,
)
from nova_tags.api.aws.values import Table
from nova_tags.model import errors, resource_types, rules
from nova_tags.providers import lookup
from nova_tags.providers.caller import Caller
from nova_tags.service import Service

MIN_PAGE_SIZE = 5


def create_tags(service: Service, caller: Caller, arguments: Arguments) -> Result:
    references = _resources(arguments)
    if not (tags := given_tags(arguments.get('Tags', []))):
        raise errors.InvalidInput('The request must name at least one tag')
    service.tags.change(caller, references, rules.Edit(tags))
    return {}


def delete_tags(service: Service, caller: Caller, arguments: Arguments) -> Result:
    references = _resources(arguments)
    removals = [
        rules.Removal(tag.get('Key', ''), tag.get('Value'))
        for tag in arguments.get('Tags', [])
    ]
    edit = rules.Edit(remove=removals, remove_all_user_tags=not removals)
    service.tags.change(caller, references, edit, skip_missing=True)
    return {}


def describe_tags(service: Service, caller: Caller, arguments: Arguments) -> Result:
    found, marker = service.tags.search(
        caller,
        given_filters(arguments),
        page_size(arguments, MIN_PAGE_SIZE),
        arguments.get('NextToken'),
    )
    rows = (
        (ec2_id, resource_key.resource_type, key, value)
        for resource_key, tags in found
        for ec2_id in [resource_types.ec2_id(resource_key)]
        for key, value in tags.items()
    )
    table = Table(('ResourceId', 'ResourceType', 'Key', 'Value'), rows)
    return {'Tags': table, 'NextToken': marker}


def _resources(arguments: Arguments) -> list[lookup.Reference]:
    if 'Resources' not in arguments:
        raise faults.Fault(
            'MissingParameter', 'The request must contain the parameter resourceIdSet'
        )
    return lookup.references([(text, None) for text in arguments['Resources']])


CREATE_TAGS = Action('CreateTags', create_tags, [policy.WRITE], ['Resources', 'Tags'])
DELETE_TAGS = Action('DeleteTags', delete_tags, [policy.WRITE], ['Resources', 'Tags'])
DESCRIBE_TAGS = Action('DescribeTags', describe_tags, [policy.READ], FILTERS_AND_PAGES)
