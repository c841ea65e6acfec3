"""GetResources, GetTagKeys and GetTagValues."""

import contextlib
from collections.abc import Callable, Iterable, Iterator, Sequence

from nova_tags import policy
from nova_tags.api.aws import arns
from nova_tags.api.aws.action import Action, Arguments, Result
from nova_tags.model import compliance, errors, filters, paging, patterns, rules
from nova_tags.model.records import ResourceKey, Tags
from nova_tags.model.rule_kinds.base import MISSING, VALUE
from nova_tags.providers import lookup, registry
from nova_tags.providers.caller import Caller
from nova_tags.service import Service

MAX_RESOURCES_PER_PAGE = 100
_TAGS_PER_PAGE = range(100, 501)
_SEARCHING = (
    'TagFilters',
    'ResourceTypeFilters',
    'ResourcesPerPage',
    'TagsPerPage',
    'PaginationToken',
)
_COMPLIANCE = ('IncludeComplianceDetails', 'ExcludeCompliantResources')

Found = tuple[ResourceKey, Tags]


def get_resources(service: Service, caller: Caller, arguments: Arguments) -> Result:
    wants_details, only_violating = map(arguments.get, _COMPLIANCE)
    if only_violating and not wants_details:
        raise errors.InvalidInput('{1} needs {0}'.format(*_COMPLIANCE))
    violations = service.compliance.checker(caller) if wants_details else None

    def is_wanted(found: Found) -> bool:
        return not only_violating or bool(violations and violations(*found))

    page: Iterable[Found]
    if 'ResourceARNList' not in arguments:
        page, token = _search(service, caller, arguments, is_wanted)
    elif others := list(filter(arguments.get, _SEARCHING)):
        raise errors.InvalidInput(f'ResourceARNList cannot be used with {others[0]}')
    else:
        named = _named(service, caller, arguments['ResourceARNList'])
        page, token = filter(is_wanted, named), ''
    page = list(page)
    arn_of = _arns(caller, [resource_key for resource_key, _ in page])
    mappings = [
        {
            'ResourceARN': arn_of[resource_key],
            'Tags': [{'Key': key, 'Value': value} for key, value in tags.items()],
        }
        | (
            {'ComplianceDetails': _details(violations(resource_key, tags))}
            if violations
            else {}
        )
        for resource_key, tags in page
    ]
    return {'ResourceTagMappingList': mappings, 'PaginationToken': token}


def _arns(
    caller: Caller, resource_keys: Sequence[ResourceKey]
) -> dict[ResourceKey, str]:
    """What is shared with the project has its owner's account in its ARN."""
    found = {}
    for provider in registry.BY_TYPE.values():
        of_type = {
            resource.resource_id: resource
            for resource in resource_keys
            if resource.resource_type == provider.name
        }
        owners = {}
        if of_type and provider.can_be_shared and provider.type.has_account_in_arn:
            resources = provider.find(caller, of_type.keys())
            owners = {resource.id: resource.owner for resource in resources}
        for uuid, resource_key in of_type.items():
            found[resource_key] = arns.of(caller, provider, uuid, owners.get(uuid))
    return found


def _details(violations: Sequence[compliance.Violation]) -> Result:
    def keys(*problems: str) -> list[str]:
        return sorted(
            {
                violation.found
                for violation in violations
                if violation.problem in problems
            }
        )

    return {
        'NoncompliantKeys': keys(compliance.CASE, VALUE),
        'KeysWithNoncompliantValues': keys(VALUE),
        'MissingTagKeys': keys(MISSING),
        'ComplianceStatus': not violations,
    }


def _named(service: Service, caller: Caller, given: list[str]) -> Iterator[Found]:
    references = []
    for arn in given:
        with contextlib.suppress(errors.NotFound):
            references.append(arns.reference(caller, arn))
    resource_keys = set(lookup.resolve(caller, references).values())
    for provider in registry.BY_TYPE.values():
        if uuids := sorted(
            resource.resource_id
            for resource in resource_keys
            if resource.resource_type == provider.name
        ):
            for uuid, tags in service.tags.tags_of(
                caller, provider.name, uuids
            ).items():
                if tags:
                    yield ResourceKey(caller.project_id, provider.name, uuid), tags


def _search(
    service: Service,
    caller: Caller,
    arguments: Arguments,
    is_wanted: Callable[[Found], bool],
) -> tuple[list[Found], str]:
    most = arguments.get('ResourcesPerPage', MAX_RESOURCES_PER_PAGE)
    if not 1 <= most <= MAX_RESOURCES_PER_PAGE:
        raise errors.InvalidInput('ResourcesPerPage must be from 1 to 100')
    room = arguments.get('TagsPerPage')
    if room is not None and room not in _TAGS_PER_PAGE:
        raise errors.InvalidInput('TagsPerPage must be from 100 to 500')
    token = arguments.get('PaginationToken')
    found = service.inventory.tagged(
        caller,
        _type_names(arguments.get('ResourceTypeFilters') or ['ec2']),
        list(map(_tag_filter, arguments.get('TagFilters', []))),
        paging.decode(token, 2) if token else ['', ''],
        most + 1,
    )
    page: list[Found] = []
    used = 0
    for resource_key, tags in filter(is_wanted, found):
        used += len(tags)
        if len(page) == most or (page and room and used > room):
            last, _ = page[-1]
            return page, paging.encode(last.position)
        page.append((resource_key, tags))
    return page, ''


def _type_names(given: list[str]) -> set[str]:
    """Another service's types, or others of EC2's, have no resources here."""
    return {
        name for name in registry.BY_TYPE if {'ec2', f'ec2:{name}'}.intersection(given)
    }


def _tag_filter(given: Arguments) -> filters.Filter:
    if 'Key' not in given:
        raise errors.InvalidInput('A tag filter needs a Key')
    values = list(map(patterns.escape, given.get('Values', []))) or ['*']
    return filters.Filter(filters.TAG_PREFIX + given['Key'], values)


def get_tag_keys(service: Service, caller: Caller, arguments: Arguments) -> Result:
    return _page('TagKeys', service.inventory.in_use(caller, None, _after(arguments)))


def get_tag_values(service: Service, caller: Caller, arguments: Arguments) -> Result:
    key, after = arguments['Key'], _after(arguments)
    if rules.UNSTORABLE.search(key):
        return _page('TagValues', [])
    return _page('TagValues', service.inventory.in_use(caller, key, after))


def _after(arguments: Arguments) -> str | None:
    if not (token := arguments.get('PaginationToken')):
        return None
    (after,) = paging.decode(token, 1)
    return after


def _page(name: str, texts: Iterable[str]) -> Result:
    page, token = paging.take(texts, paging.MAX_PAGE_SIZE, lambda text: [text])
    return {name: page, 'PaginationToken': token or ''}


GET_RESOURCES = Action(
    'GetResources',
    get_resources,
    [policy.READ],
    [*_SEARCHING, *_COMPLIANCE, 'ResourceARNList'],
)
GET_TAG_KEYS = Action('GetTagKeys', get_tag_keys, [policy.READ], ['PaginationToken'])
GET_TAG_VALUES = Action(
    'GetTagValues', get_tag_values, [policy.READ], ['Key', 'PaginationToken']
)
