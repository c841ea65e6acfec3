"""A notification for each change, sent in the background so that no write waits."""

import atexit
import datetime
import os
import queue
import socket
import sys
import threading
from collections.abc import Iterable
from typing import Any

import oslo_messaging
from oslo_config import cfg
from oslo_context import context as oslo_context
from oslo_log import log
from oslo_utils import eventletutils

from nova_tags import conf as options
from nova_tags.model import errors
from nova_tags.model.records import Change

LOG = log.getLogger(__name__)

EVENT_TYPE = 'ec2_tags.update'
MAX_WAITING = 10_000
# Seconds that a write waits for the broker under eventlet, unless that is behind.
_GREEN_WAIT = 2
# Seconds that a command waits for the broker to take even one.
_FLUSH_WAIT = 60
# Seconds that a process which is ending waits for the broker.
_EXIT_WAIT = 5


class _Serializer(oslo_messaging.NoOpSerializer):
    def serialize_context(self, ctxt: Any) -> dict[str, Any]:
        return ctxt.to_dict()


def _novas_topics(conf: cfg.ConfigOpts) -> list[str] | None:
    """A queue that Nova does not fill may have no reader, and would fill the broker.

    None stands for oslo.messaging's own topics.
    """
    if conf.notifications.notification_format == 'versioned':
        return conf.notifications.versioned_notifications_topics
    return None


class Publisher:
    def __init__(self, conf: cfg.ConfigOpts) -> None:
        settings = conf[options.GROUP]
        self._notifier = oslo_messaging.Notifier(
            oslo_messaging.get_notification_transport(
                conf, settings.notification_transport_url
            ),
            publisher_id=f'nova-tags:{socket.gethostname()}',
            driver=settings.notification_driver,
            topics=settings.notification_topics or _novas_topics(conf),
            # For ever, whatever Nova does: no request waits for our sender. With -1,
            # the RabbitMQ driver gives up at once on a connection that it never had.
            retry=sys.maxsize,
            serializer=_Serializer(),
        )
        drivers = (
            [settings.notification_driver]
            if settings.notification_driver
            else conf.oslo_messaging_notifications.driver
        )
        self._enabled = bool(set(drivers) - {'noop'})
        self._waiting: queue.Queue[tuple[str, dict[str, Any]]] = queue.Queue(
            MAX_WAITING
        )
        self._lock = threading.Lock()
        self._sent = threading.Condition()
        self._sender_pid: int | None = None

    @property
    def is_enabled(self) -> bool:
        return self._enabled

    def publish(
        self,
        context: oslo_context.RequestContext,
        changes: Iterable[tuple[str, Change]],
        changed_at: datetime.datetime,
    ) -> None:
        """Announce changes, each given with its resource's EC2 id."""
        if not self._enabled:
            return
        self._start_sender()
        lost, is_behind = 0, self._waiting.unfinished_tasks > 0
        for ec2_id, (resource_key, before, after) in changes:
            payload = {
                **resource_key._asdict(),
                'ec2_id': ec2_id,
                'before': before,
                'after': after,
                'changed_at': changed_at.isoformat(timespec='microseconds'),
                'user_id': context.user_id,
                'user_project_id': context.project_id,
                'service_user_id': context.service_user_id,
                'request_id': context.request_id,
                'global_request_id': context.global_request_id,
            }
            try:
                self._waiting.put_nowait((EVENT_TYPE, payload))
            except queue.Full:
                lost += 1
        if lost:
            LOG.error('Dropped %d tag notifications: %d are waiting', lost, MAX_WAITING)
        if eventletutils.is_monkey_patched('thread'):
            # A green thread stands still while its worker idles in uWSGI or Apache.
            self._wait_for_sender(0.01 if is_behind else _GREEN_WAIT)

    def publish_now(self, event_type: str, payload: dict[str, Any]) -> None:
        """Return once the broker has taken it."""
        if self._enabled:
            # First, so that attempts do not pile up while the broker is down.
            self.flush()
            self._start_sender()
            self._waiting.put((event_type, payload))
            self.flush()

    def wait_for_room(self) -> None:
        if self._waiting.unfinished_tasks > MAX_WAITING // 2:
            self._wait_for_sender(_EXIT_WAIT)

    def flush(self) -> None:
        """Wait for the broker, as a command must before it ends."""
        while waiting := self._waiting.unfinished_tasks:
            self._wait_for_sender(_FLUSH_WAIT)
            if self._waiting.unfinished_tasks == waiting:
                raise errors.Unavailable('The broker for notifications')

    def _wait_for_sender(self, seconds: float) -> None:
        with self._sent:
            self._sent.wait_for(lambda: not self._waiting.unfinished_tasks, seconds)

    def _start_sender(self) -> None:
        # Not before now: uWSGI may fork after loading us, and that ends threads.
        with self._lock:
            if self._sender_pid != os.getpid():
                self._sender_pid = os.getpid()
                threading.Thread(
                    target=self._send, name='nova-tags-events', daemon=True
                ).start()
                atexit.register(self._wait_for_sender, _EXIT_WAIT)

    def _send(self) -> None:
        while True:
            event_type, payload = self._waiting.get()
            # A context of its own, which holds no token.
            context = oslo_context.RequestContext(
                user_id=payload['user_id'],
                project_id=payload.get('user_project_id'),
                request_id=payload.get('request_id'),
            )
            self._notifier.info(context, event_type, payload)
            with self._sent:
                self._waiting.task_done()
                self._sent.notify_all()
