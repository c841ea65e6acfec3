"""The writes that wait in this process for the tag API to come back."""

import collections
from collections.abc import Callable

from oslo_log import log

from nova_tags.cinder_filter import nova_api
from nova_tags.service import background

LOG = log.getLogger(__name__)

_INTERVAL = 5
# The job "adopt" makes up for the others, and for those whose tokens expire.
_MAX_WAITING = 10_000


class Retries:
    def __init__(self) -> None:
        self._waiting: collections.deque[Callable[[], object]] = collections.deque(
            maxlen=_MAX_WAITING
        )
        self.task = background.PeriodicTask('retries', _INTERVAL, self.retry)

    def add(self, write: Callable[[], object]) -> None:
        self._waiting.append(write)

    def retry(self) -> None:
        """In order, up to the first that still has to wait."""
        while self._waiting:
            try:
                self._waiting[0]()
            except (
                nova_api.Refused,
                nova_api.TokenRefused,
                nova_api.NotInstalled,
            ) as error:
                LOG.warning('Tags that had waited were not written: %r', error)
            self._waiting.popleft()
