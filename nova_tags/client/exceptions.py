"""What the client raises."""

import contextlib
from collections.abc import Iterator

from nova_tags.model import errors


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

    reason = errors.Unavailable.reason
    # The API has answered, and its message names the service that is down.
    names_service = False


class InvalidInput(ClientError, errors.InvalidInput):
    """The client refused an argument or a file, and changed nothing."""

    reason: str = errors.InvalidInput.reason


class EmptyFilter(InvalidInput, ValueError):
    """Leaving out a filter that has no values would match everything."""

    def __init__(self, name: str) -> None:
        super().__init__(f'{name} has no values')


@contextlib.contextmanager
def translate_model_errors() -> Iterator[None]:
    """Raise what the model's own checks refuse as an error of the client."""
    try:
        yield
    except errors.InvalidInput as error:
        translated = InvalidInput(str(error))
        translated.reason = error.reason
        raise translated from None
