"""What the client raises."""


class ClientError(Exception):
    """A request did not succeed."""

    # The API's stable name for the error, such as 'TagLimitExceeded'. It is None for
    # a refusal that is not the extension's own, such as Keystone's of the login.
    reason: str | None = None


class Refused(ClientError):
    """The cloud refused the request, and changed nothing."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class NotFound(Refused):
    reason = 'NotFound'


class NotInstalled(Refused):
    reason = 'NotInstalled'


class Ambiguous(ClientError):
    reason = 'AmbiguousName'

    def __init__(self, name: str, candidates: list[str]) -> None:
        super().__init__(
            f'Several resources have the name {name!r}. '
            f'Use one of their ids: {", ".join(candidates)}'
        )
        self.candidates = candidates


class Unavailable(ClientError):
    """No usable answer came. A change may or may not have been made."""

    reason = 'Unavailable'
