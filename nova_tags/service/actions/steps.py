"""Acting on several resources, and saying how far that got."""

from collections.abc import Callable, Mapping
from typing import TypeVar

from oslo_log import log

from nova_tags.backends import remote
from nova_tags.model import errors

LOG = log.getLogger(__name__)

Outcome = TypeVar('Outcome')


def in_turn(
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
            finished = ', '.join(each + note(done[each]) for each in done)
            untried = ', '.join(list(steps)[len(done) + 1 :])
            raise errors.PartlyDone(
                f'Done: {finished or "none"}. Not tried: {untried or "none"}. '
                f'Failed at {name}: {cause(error)}'
            ) from error
    return done


def _changed_nothing(error: Exception) -> bool:
    is_foreseen = isinstance(error, errors.TagError)
    return is_foreseen and not isinstance(error, errors.PartlyDone)


def cause(error: Exception) -> str:
    """Return what the caller may be told."""
    if isinstance(error, errors.TagError):
        return str(error)
    LOG.error('An action failed', exc_info=error)
    return 'An internal error has occurred.'


def refusal(declined: remote.Declined, reason: str, subject: str) -> errors.TagError:
    """``reason`` is for a service that has no quarrel with the caller."""
    message = f'{subject}. {declined}'
    if declined.status in (401, 403):
        return errors.Forbidden(message)
    if declined.status == 429:
        return errors.Refused(errors.Throttled.reason, message)
    return errors.Refused(reason, message)
