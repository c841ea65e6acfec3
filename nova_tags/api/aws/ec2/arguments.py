"""The arguments that several Describe actions take."""

from typing import Any

from nova_tags.model import errors, filters
from nova_tags.service import tags as service

MAX_FILTER_LENGTH = 255

# Both are keyed as in botocore.
Arguments = dict[str, Any]
Result = dict[str, Any]


def given_filters(arguments: Arguments) -> list[filters.Filter]:
    given = [
        filters.Filter(each.get('Name', ''), each.get('Values', []))
        for each in arguments.get('Filters', [])
    ]
    filters.check_limits(given, MAX_FILTER_LENGTH)
    return given


def page_size(arguments: Arguments, smallest: int = 1) -> int | None:
    if (size := arguments.get('MaxResults')) is None:
        return None
    if size < smallest:
        raise errors.InvalidInput(f'MaxResults must be at least {smallest}, not {size}')
    return min(size, service.MAX_PAGE_SIZE)
