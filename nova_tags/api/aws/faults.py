"""EC2's error codes and statuses."""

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
    'RequestLimitExceeded': 503,
    'Unavailable': 503,
}


class Fault(Exception):
    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.status = _STATUSES.get(code, 400)
