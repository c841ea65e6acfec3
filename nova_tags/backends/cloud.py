"""Connections to the other services, and the time that a request may wait on them."""

import contextlib
import functools
import time
from collections.abc import Iterator
from typing import Any

from keystoneauth1 import exceptions, session
from oslo_config import cfg
from oslo_log import log

from nova_tags import conf as options
from nova_tags import metrics, service_login
from nova_tags.backends import circuit_breaker, services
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

    def __init__(
        self, shared: session.Session, budget: Budget, own_connection: bool
    ) -> None:
        super().__init__(
            session=None if own_connection else shared.session,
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
        self.location = functools.cache(functools.partial(services.Location, conf))
        self._session = functools.cache(functools.partial(services.open_session, conf))
        self.threads = settings.worker_threads or circuit_breaker.worker_threads()
        self._circuit_breaker = circuit_breaker.CircuitBreaker(self.threads)

    def budget(self) -> Budget:
        settings = self._settings
        return Budget(settings.request_deadline or 3 * (settings.timeout or 10))

    @contextlib.contextmanager
    def calling(
        self, service: services.Service, budget: Budget, own_connection: bool = False
    ) -> Iterator[session.Session]:
        """Yield a session for one call. What it raises becomes Unavailable.

        A connection of its own cannot have gone stale.
        """
        started = time.monotonic()
        with metrics.call(service.name.lower()):
            try:
                if budget.seconds <= 0:
                    raise _OutOfTime
                with self._circuit_breaker.calling(service.name):
                    yield _Call(self._session(*service.groups), budget, own_connection)
            except (exceptions.ClientException, OSError, ValueError) as error:
                LOG.error('%s gave no usable answer: %r', service.name, error)
                raise errors.Unavailable(service.name) from error
            finally:
                budget.seconds -= time.monotonic() - started


def send_with_retry(
    http: session.Session, url: str, method: str, **arguments: Any
) -> Any:
    """Send a request that is safe to repeat, again if the connection fails.

    A healthy service may close an idle connection just as we use it.
    """
    try:
        return http.request(url, method, **arguments)
    except exceptions.ConnectFailure:
        return http.request(url, method, **arguments)
