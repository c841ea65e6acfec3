"""What can go wrong with a tag request. Each endpoint gives these its own form."""

from collections.abc import Sequence


class TagError(Exception):
    """A request failed. Only PartlyDone and CommitUnconfirmed can leave a change."""

    # What programs tell errors apart by, on every API: EC2's code where it has one.
    reason = 'InvalidParameterValue'


class InvalidInput(TagError):
    pass


class DuplicateKey(InvalidInput):
    def __init__(self, key: str) -> None:
        super().__init__(f'The tag {quoted(key)} is given twice, with different values')
        self.key = key


class TooManyTags(InvalidInput):
    reason = 'TagLimitExceeded'


class TooManyResources(InvalidInput):
    reason = 'ResourceCountExceeded'


class TooManyFilters(InvalidInput):
    reason = 'FilterLimitExceeded'


class PolicyViolation(InvalidInput):
    reason = 'TagPolicyViolation'


class TooManyPolicies(InvalidInput):
    reason = 'TagPolicyLimitExceeded'


class Trimmed(InvalidInput):
    """The question is about a time for which the history is no longer kept."""

    reason = 'HistoryTrimmed'


class TooLarge(InvalidInput):
    reason = 'RequestEntityTooLarge'


class InvalidMarker(InvalidInput):
    reason = 'InvalidPaginationToken'


class MalformedId(InvalidInput):
    reason = 'InvalidID'

    def __init__(self, ids: Sequence[str]) -> None:
        subject = 'ID {} is' if len(ids) == 1 else 'IDs {} are'
        super().__init__(f'The {subject.format(_listed(ids))} not valid')
        self.ids = ids


class AmbiguousId(InvalidInput):
    reason = 'InvalidID'

    def __init__(self, given: str, candidates: Sequence[str]) -> None:
        super().__init__(
            f'The ID {quoted(given)} matches several resources. '
            f'Use one of their UUIDs: {", ".join(sorted(candidates))}'
        )


class Conflict(TagError):
    """A resource's tags are not as the request expected."""

    reason = 'TagConflict'


class BillOverlaps(Conflict):
    reason = 'BillOverlaps'


class LedgerGap(Conflict):
    reason = 'LedgerGap'


class BadSignature(TagError):
    reason = 'AuthFailure'

    def __init__(self) -> None:
        super().__init__('The access key or the signature is not valid')


class Forbidden(TagError):
    reason = 'UnauthorizedOperation'


class ReservedKey(Forbidden):
    reason = InvalidInput.reason

    def __init__(self, key: str) -> None:
        super().__init__(
            f"The tag key {quoted(key)} is reserved, as it starts with 'aws:'"
        )


class ProtectedKey(Forbidden):
    def __init__(self, key: str, resource_name: str, policy: str) -> None:
        super().__init__(
            f'The tag policy {quoted(policy)} protects the tag {quoted(key)} of '
            f'{resource_name}: changing or removing it needs ec2_tags:write:protected.'
        )


class Guarded(Forbidden):
    reason = 'TagGuard'


class NotFound(TagError):
    """Resources are unknown or someone else's; the caller cannot tell which."""

    def __init__(self, error_code: str, ids: Sequence[str], noun: str) -> None:
        subject = 'ID {} does' if len(ids) == 1 else 'IDs {} do'
        super().__init__(f'The {noun} {subject.format(_listed(ids))} not exist')
        self.reason = f'{error_code}.NotFound'
        self.ids = ids


class NoSuchPolicy(NotFound):
    def __init__(self, name: str) -> None:
        TagError.__init__(self, f'There is no tag policy {quoted(name)}')
        self.reason, self.ids = 'InvalidTagPolicy.NotFound', [name]


class NoSuchBill(NotFound):
    def __init__(self, bill_id: str) -> None:
        super().__init__('InvalidBillID', [bill_id], 'bill')


class NoSuchBudget(NotFound):
    def __init__(self, name: str) -> None:
        TagError.__init__(self, f'There is no budget {quoted(name)}')
        self.reason, self.ids = 'InvalidBudget.NotFound', [name]


class NoSuchChanges(NotFound):
    def __init__(self, request_id: str) -> None:
        TagError.__init__(
            self, f'The history has no change by the request {quoted(request_id)}'
        )
        self.reason, self.ids = 'InvalidRequestID.NotFound', [request_id]


class Unavailable(TagError):
    """A database or service behind us gave no usable answer."""

    reason = 'Unavailable'

    def __init__(self, what: str) -> None:
        super().__init__(f'{what} is not available. Try again later.')


class CommitUnconfirmed(Unavailable):
    """The database did not answer a commit, so the write may have been made."""


class GuardsUnavailable(Unavailable):
    """The project has guards, which cannot be checked."""

    reason = 'TagGuardUnavailable'


class Refused(TagError):
    """An action does not suit a resource as it is now."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason


class Throttled(TagError):
    reason = 'RequestLimitExceeded'

    def __init__(self) -> None:
        super().__init__(
            'The project has too many long requests under way. Try again shortly, or '
            'ask for less with filters or smaller pages.'
        )


class PartlyDone(TagError):
    """The one error after which something has changed. Its message says what."""

    reason = 'PartlyDone'


def quoted(text: str) -> str:
    """Make a user's text safe and short enough for a message or a log line."""
    return repr(text if len(text) <= 140 else text[:140] + '...')


def quoted_value(value: str | None) -> str:
    return 'not set' if value is None else quoted(value)


def _listed(ids: Sequence[str]) -> str:
    # One pair of quotes around them all, as AWS has it: clients parse this.
    return "'{}'".format(', '.join(quoted(text)[1:-1] for text in ids))
