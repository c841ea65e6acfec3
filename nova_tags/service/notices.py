"""Sends each notice once, on the notification bus and by mail."""

from collections.abc import Callable, Sequence

from nova_tags.backends import mail
from nova_tags.backends.notifications import Publisher
from nova_tags.model.notices import Notice
from nova_tags.providers.caller import Caller
from nova_tags.service.directory import Directory
from nova_tags.store.notices import Delivery, NoticeStore


class Notices:
    def __init__(
        self,
        store: NoticeStore,
        publisher: Publisher,
        mailer: mail.Mailer,
        directory: Directory,
    ) -> None:
        self._store = store
        self._publisher = publisher
        self._mailer = mailer
        self._directory = directory

    @property
    def has_channel(self) -> bool:
        return self._publisher.is_enabled or self._mailer.is_enabled

    def unsent(self, notices: Sequence[Notice]) -> list[Notice]:
        deliveries = self._store.deliveries([notice.id for notice in notices])
        return [
            notice
            for notice in notices
            if not deliveries.get(notice.id, Delivery()).given_at
        ]

    def send(
        self,
        admin: Caller,
        notices: Sequence[Notice],
        before_write: Callable[[], None],
        report: Callable[[str], None],
    ) -> None:
        """A channel that is down does not hold up the other, but then raises."""
        deliveries = self._store.deliveries([notice.id for notice in notices])
        unpublished, unmailed = [], []
        for notice in notices:
            delivery = deliveries.get(notice.id, Delivery())
            if not delivery.published_at:
                unpublished.append(notice)
            if not delivery.mailed_at:
                unmailed.append(notice)
        try:
            self._mail_each(admin, unmailed, before_write, report)
        finally:
            for notice in unpublished:
                before_write()
                self._publisher.publish_now(notice.event_type, _payload(notice))
                self._store.mark_published(notice)

    def _mail_each(
        self,
        admin: Caller,
        notices: Sequence[Notice],
        before_write: Callable[[], None],
        report: Callable[[str], None],
    ) -> None:
        deferred = None
        for notice in notices:
            before_write()
            try:
                if self._mailer.is_enabled:
                    self._mailer.send(notice, self._address(admin, notice))
            except mail.AddressRefused as error:
                report(f'No mail for the notice {notice.id}: {error}.')
            except mail.Deferred as error:
                deferred = error
                continue
            self._store.mark_mailed(notice)
        if deferred:
            raise deferred

    def _address(self, admin: Caller, notice: Notice) -> str:
        address = notice.user_id and self._directory.user_email(admin, notice.user_id)
        if not address:
            raise mail.AddressRefused('Keystone has no address for the user')
        return address


def _payload(notice: Notice) -> dict[str, object]:
    return {
        **notice.details,
        'notice_id': notice.id,
        'project_id': notice.project_id,
        'user_id': notice.user_id,
        'message': notice.subject,
    }
