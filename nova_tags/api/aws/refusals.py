"""The EC2 code for each of the tag service's errors."""

from nova_tags.api.aws import faults
from nova_tags.model import errors
from nova_tags.resources import types

# An error takes the code of its nearest class.
_CODES: dict[type, str] = {
    errors.TagError: faults.INVALID_VALUE,
    errors.TooManyTags: 'TagLimitExceeded',
    errors.TooManyResources: 'ResourceCountExceeded',
    errors.TooManyFilters: 'FilterLimitExceeded',
    errors.InvalidMarker: 'InvalidPaginationToken',
    errors.MalformedId: 'InvalidID',
    errors.AmbiguousId: 'InvalidID',
    errors.ReservedKey: faults.INVALID_VALUE,
    errors.Forbidden: 'UnauthorizedOperation',
    errors.Unavailable: 'Unavailable',
}


def as_fault(error: errors.TagError) -> faults.Fault:
    if isinstance(error, errors.NotFound):
        code = f'{types.TYPES[error.resource_type].error_code}.NotFound'
    else:
        code = next(_CODES[kind] for kind in type(error).__mro__ if kind in _CODES)
    return faults.Fault(code, str(error))
