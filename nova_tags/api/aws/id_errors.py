"""AWS's words for an id that is unknown or malformed, which tools parse.

Cloud Custodian takes the id from between the quotes, drops it and asks again. For a
volume or a snapshot it takes all of that text for one id, so only the first is named.
"""

from collections.abc import Sequence

from nova_tags.model import errors, resource_types

_TYPES_BY_REASON = {
    f'{resource_type.error_code}.NotFound': resource_type
    for resource_type in resource_types.TYPES.values()
}


def not_found(error: errors.NotFound) -> str:
    resource_type = _TYPES_BY_REASON.get(error.reason)
    if not (resource_type and resource_type.not_found and error.ids):
        return str(error)
    if resource_type.several_not_found and len(error.ids) > 1:
        return resource_type.several_not_found.format(', '.join(error.ids))
    return resource_type.not_found.format(error.ids[0])


def malformed(ids: Sequence[str]) -> str:
    """For a call that takes ids of one type. CreateTags has other words."""
    return f'Invalid id: "{errors.quoted(ids[0])[1:-1]}"'
