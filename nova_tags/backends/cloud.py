"""Connections to the other services, and the time that a request may wait on them."""

import contextlib
import time
from collections.abc import Iterator
from typing import Any

from keystoneauth1 import exceptions, session
from oslo_config import cfg
from oslo_log import log

from nova_tags import conf as options
from nova_tags import metrics
from nova_tags.backends import guard, services
from nova_tags.client import service_login
from nova_tags.model import errors

LOG = log.getLogger(__name__)


class Budget:
    """The seconds that one request may still wait. A command's has no limit."""

    def __init__(self, seconds: float = float('inf')) -> None:
        self.seconds = seconds


class _OutOfTime(exceptions.ClientException):
    """Says nothing of the service, which was given less than its timeout."""

    message = 'The request has used up [ec2_tags] request_deadline.'


class _Call(session.Session):
    """A session for one call, so that a login on the way shares its time."""

    def __init__(self, shared: session.Session, budget: Budget, fresh: bool) -> None:
        super().__init__(
            session=None if fresh else shared.session,
            verify=shared.verify,
            cert=shared.cert,
            user_agent='nova-tags',
        )
        timeout = shared.timeout or float('inf')
        self._is_cut_short = budget.seconds < timeout
        self._until = time.monotonic() + min(timeout, budget.seconds)

    def request(self, *args: Any, **kwargs: Any) -> Any:
        left = self._until - time.monotonic()
        try:
            if left <= 0:
                raise exceptions.ConnectTimeout
            kwargs['timeout'] = None if left == float('inf') else left
            return super().request(*args, **kwargs)
        except exceptions.ConnectTimeout:
            if self._is_cut_short:
                raise _OutOfTime from None
            raise


class Cloud:
    """One for each process."""

    def __init__(self, conf: cfg.ConfigOpts) -> None:
        self._settings = settings = conf[options.GROUP]
        self.login = service_login.load(conf, options.GROUP)
        self.region = services.own_region(conf)
        self.locations = {each: services.Location(conf, each) for each in services.ALL}
        self._sessions = {
            each: services.open_session(conf, *each.groups) for each in services.ALL
        }
        self.threads = settings.worker_threads or guard.worker_threads()
        self._guard = guard.Guard(self.threads)

    def budget(self) -> Budget:
        settings = self._settings
        return Budget(settings.request_deadline or 3 * (settings.timeout or 10))

    @contextlib.contextmanager
    def calling(
        self, service: services.Service, budget: Budget, fresh: bool = False
    ) -> Iterator[session.Session]:
        """Yield a session for one call. What it raises becomes Unavailable.

        A fresh one has a connection of its own, which cannot have gone stale.
        """
        started = time.monotonic()
        with metrics.call(service.name.lower()):
            try:
                if budget.seconds <= 0:
                    raise _OutOfTime
                with self._guard.calling(service.name):
                    yield _Call(self._sessions[service], budget, fresh)
            except (exceptions.ClientException, OSError, ValueError) as error:
                LOG.error('%s gave no usable answer: %r', service.name, error)
                raise errors.Unavailable(service.name) from error
            finally:
                budget.seconds -= time.monotonic() - started


def send_twice(http: session.Session, url: str, method: str, **arguments: Any) -> Any:
    """Send a request that changes nothing, again if the connection fails.

    A healthy service may close an idle connection just as we use it.
    """
    try:
        return http.request(url, method, **arguments)
    except exceptions.ConnectFailure:
        return http.request(url, method, **arguments)
