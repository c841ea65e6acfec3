"""Acting on several resources, and saying how far that got."""

from collections.abc import Callable, Mapping
from typing import TypeVar

from nova_tags.backends import remote
from nova_tags.model import errors
from nova_tags.service import rollback

Outcome = TypeVar('Outcome')


def run_in_order(
    steps: Mapping[str, Callable[[], Outcome]],
    note: Callable[[Outcome], str] = lambda outcome: '',
) -> dict[str, Outcome]:
    """Take the step for each id, up to the first that fails.

    Once anything may have changed, a failure is PartlyDone, which clients do not retry.
    """
    done: dict[str, Outcome] = {}
    for name, step in steps.items():
        try:
            done[name] = step()
        except Exception as error:
            if not done and _changed_nothing(error):
                raise
            finished = ', '.join(
                step_name + note(done[step_name]) for step_name in done
            )
            untried = ', '.join(list(steps)[len(done) + 1 :])
            raise errors.PartlyDone(
                f'Done: {finished or "none"}. Not tried: {untried or "none"}. '
                f'Failed at {name}: {rollback.user_message(error)}'
            ) from error
    return done


def _changed_nothing(error: Exception) -> bool:
    is_foreseen = isinstance(error, errors.TagError)
    return is_foreseen and not isinstance(error, errors.PartlyDone)


def refusal(
    rejection: remote.RequestRejected, reason: str, subject: str
) -> errors.TagError:
    """``reason`` is for a service that has no quarrel with the caller."""
    message = f'{subject}. {rejection}'
    if rejection.reason == errors.Guarded.reason:
        return errors.Refused('OperationNotPermitted', message)
    if rejection.status in (401, 403):
        return errors.Forbidden(message)
    if rejection.status == 429:
        return errors.Refused(errors.Throttled.reason, message)
    return errors.Refused(reason, message)
