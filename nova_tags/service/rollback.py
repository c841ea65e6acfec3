"""A new resource gets its tags, or is deleted again."""

from collections.abc import Sequence
from typing import NoReturn

from oslo_log import log

from nova_tags.model import errors

LOG = log.getLogger(__name__)


def fail(error: Exception, left: Sequence[str]) -> NoReturn:
    """Raise for a failed write of tags. ``left`` is what could not be deleted again."""
    LOG.error('The tags of new resources could not be written: %r', error)
    if not left:
        raise error
    raise errors.PartlyDone(
        f'{user_message(error)} These new resources have no tags, and could not be '
        f'deleted again: {", ".join(left)}'
    ) from error


def user_message(error: Exception) -> str:
    """Return what the caller may be told."""
    if isinstance(error, errors.TagError):
        return str(error)
    LOG.error('An unexpected error occurred', exc_info=error)
    return 'An internal error has occurred.'
