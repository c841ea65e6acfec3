"""AWS's words for an id that is unknown or malformed, which tools parse.

Cloud Custodian takes the id from between the quotes, drops it and asks again. For a
volume or a snapshot it takes all of that text for one id, so only the first is named.
"""

from collections.abc import Sequence

from nova_tags.model import errors

# By error code: the words for one id, and for several where AWS names several.
_NOT_FOUND: dict[str, tuple[str, str | None]] = {
    'InvalidInstanceID.NotFound': (
        "The instance ID '{}' does not exist",
        "The instance IDs '{}' do not exist",
    ),
    'InvalidAMIID.NotFound': (
        "The image id '[{}]' does not exist",
        "The image ids '[{}]' do not exist",
    ),
    'InvalidVolume.NotFound': ("The volume '{}' does not exist.", None),
    'InvalidSnapshot.NotFound': ("The snapshot '{}' does not exist.", None),
    'InvalidGroup.NotFound': ("The security group '{}' does not exist", None),
    'InvalidVpcID.NotFound': ("The vpc ID '{}' does not exist", None),
    'InvalidSubnetID.NotFound': ("The subnet ID '{}' does not exist", None),
    'InvalidRouteTableID.NotFound': ("The routeTable ID '{}' does not exist", None),
    'InvalidAllocationID.NotFound': ("The allocation ID '{}' does not exist", None),
    'InvalidNetworkInterfaceID.NotFound': (
        "The networkInterface ID '{}' does not exist",
        None,
    ),
}


def not_found(error: errors.NotFound) -> str:
    if error.reason not in _NOT_FOUND or not error.ids:
        return str(error)
    for_one, for_several = _NOT_FOUND[error.reason]
    if for_several and len(error.ids) > 1:
        return for_several.format(', '.join(error.ids))
    return for_one.format(error.ids[0])


def malformed(ids: Sequence[str]) -> str:
    """For a call that takes ids of one type. CreateTags has other words."""
    return f'Invalid id: "{errors.quoted(ids[0])[1:-1]}"'
