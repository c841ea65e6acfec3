"""Sends notices through the operator's SMTP relay."""

import smtplib
import ssl
from email import message, utils

from oslo_config import cfg
from oslo_log import log

from nova_tags import conf as options
from nova_tags.model import errors
from nova_tags.model.notices import Notice

LOG = log.getLogger(__name__)

_TIMEOUT = 30


class AddressRefused(errors.TagError):
    """Trying again would not help."""


class Deferred(errors.Unavailable):
    """The relay works, but cannot take mail for this address now."""


class Mailer:
    def __init__(self, conf: cfg.ConfigOpts) -> None:
        self._settings = conf[options.GROUP]

    @property
    def is_enabled(self) -> bool:
        return bool(self._settings.smtp_host)

    @property
    def _needs_tls(self) -> bool:
        chosen = self._settings.smtp_starttls
        return bool(self._settings.smtp_username) if chosen is None else chosen

    def send(self, notice: Notice, address: str) -> None:
        settings = self._settings
        mail = self._compose(notice, address)
        try:
            with smtplib.SMTP(
                settings.smtp_host, settings.smtp_port, timeout=_TIMEOUT
            ) as relay:
                if self._needs_tls:
                    relay.starttls(context=ssl.create_default_context())
                if settings.smtp_username:
                    relay.login(settings.smtp_username, settings.smtp_password or '')
                relay.send_message(mail, to_addrs=[address])
        except smtplib.SMTPRecipientsRefused as error:
            code, _ = error.recipients[address]
            if code >= 500:
                raise AddressRefused('the mail relay refuses the address') from error
            raise Deferred("A user's mailbox") from error
        except OSError as error:
            LOG.error('The mail relay failed: %r', error)
            raise errors.Unavailable('The mail relay') from error

    def _compose(self, notice: Notice, address: str) -> message.EmailMessage:
        is_plain = address.isascii() and address.isprintable() and '@' in address
        if not is_plain or utils.parseaddr(address)[1] != address:
            raise AddressRefused("the user's address is not valid")
        sender = self._settings.mail_from
        mail = message.EmailMessage()
        mail['From'], mail['To'] = sender, address
        mail['Subject'] = ' '.join(notice.subject.split())
        mail['Date'] = utils.formatdate()
        # Mail programs show a notice once, even if a crash has it sent twice.
        mail['Message-ID'] = f'<{notice.id}@nova-tags.invalid>'
        mail['Auto-Submitted'] = 'auto-generated'
        mail.set_content(notice.text, cte='quoted-printable')
        return mail
