"""EC2's error codes and statuses."""

from nova_tags import errors
from nova_tags.resources import types

INVALID_VALUE = 'InvalidParameterValue'

# Any other code is a 400.
_STATUSES = {
    'AuthFailure': 401,
    'MissingAuthenticationToken': 403,
    'UnauthorizedOperation': 403,
    'InvalidHttpRequest': 405,
    'DryRunOperation': 412,
    'RequestEntityTooLarge': 413,
    'InternalError': 500,
    'Unavailable': 503,
}
# An error takes the code of its nearest class.
_CODES: dict[type, str] = {
    errors.TagError: INVALID_VALUE,
    errors.TooManyTags: 'TagLimitExceeded',
    errors.TooManyResources: 'ResourceCountExceeded',
    errors.TooManyFilters: 'FilterLimitExceeded',
    errors.InvalidMarker: 'InvalidPaginationToken',
    errors.MalformedId: 'InvalidID',
    errors.AmbiguousId: 'InvalidID',
    errors.ReservedKey: INVALID_VALUE,
    errors.Forbidden: 'UnauthorizedOperation',
    errors.Unavailable: 'Unavailable',
}


class Fault(Exception):
    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.status = _STATUSES.get(code, 400)


def from_error(error: errors.TagError) -> Fault:
    if isinstance(error, errors.NotFound):
        code = f'{types.TYPES[error.resource_type].error_code}.NotFound'
    else:
        code = next(_CODES[kind] for kind in type(error).__mro__ if kind in _CODES)
    return Fault(code, str(error))
