"""The arguments that several actions take."""

from collections.abc import Iterable, Mapping, Sequence

from nova_tags.api.aws import faults
from nova_tags.api.aws.action import Arguments
from nova_tags.api.aws.values import as_text
from nova_tags.model import errors, filters, paging, patterns
from nova_tags.model.records import Tags
from nova_tags.providers.caller import Caller

MAX_FILTER_LENGTH = 255

FILTERS_AND_PAGES = ('Filters', 'MaxResults', 'NextToken')
# It reveals what AWS hides as its own. Nothing is hidden here, so there is none to add.
NOTHING_IS_MANAGED = 'IncludeManagedResources'


def require(arguments: Arguments, *names: str) -> None:
    if missing := set(names) - arguments.keys():
        raise faults.Fault(
            'MissingParameter', f'The request must contain the parameter {min(missing)}'
        )


def require_as_is(arguments: Arguments, only: Mapping[str, object]) -> None:
    """Refuse any value of these parameters but the one that is always so here."""
    for name, value in only.items():
        if arguments.get(name, value) != value:
            raise faults.Fault(
                'UnsupportedOperation', f'{name} can only be {as_text(value)} here'
            )


def given_tags(listed: Iterable[Mapping[str, str]]) -> Tags:
    tags: Tags = {}
    for tag in listed:
        if (key := tag.get('Key', '')) in tags:
            raise errors.InvalidInput(
                f'The tag key {errors.quoted(key)} is given twice'
            )
        tags[key] = tag.get('Value', '')
    return tags


def given_filters(arguments: Arguments) -> list[filters.Filter]:
    given = [
        filters.Filter(given.get('Name', ''), given.get('Values', []))
        for given in arguments.get('Filters', [])
    ]
    filters.check_limits(given, MAX_FILTER_LENGTH)
    return given


def page_size(arguments: Arguments, smallest: int = 1) -> int | None:
    if (size := arguments.get('MaxResults')) is None:
        return None
    if size < smallest:
        raise errors.InvalidInput(f'MaxResults must be at least {smallest}, not {size}')
    return min(size, paging.MAX_PAGE_SIZE)


def owned_by(caller: Caller, owners: Sequence[str]) -> filters.Filter:
    project_ids = (caller.project_id if owner == 'self' else owner for owner in owners)
    return filters.Filter('owner-id', list(map(patterns.escape, project_ids)))
