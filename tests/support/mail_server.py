"""A real SMTP server on loopback, which keeps what it is sent."""

import contextlib
import email
import email.policy
import socket

from aiosmtpd import controller


class Mailbox:
    def __init__(self):
        self.mails = []
        # The answer to each address that is refused.
        self.refusals = {}
        with socket.create_server(('127.0.0.1', 0)) as free:
            self.port = free.getsockname()[1]

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address not in self.refusals:
            envelope.rcpt_tos.append(address)
        return self.refusals.get(address, '250 OK')

    async def handle_DATA(self, server, session, envelope):
        self.mails.append(
            email.message_from_bytes(envelope.content, policy=email.policy.default)
        )
        return '250 OK'

    def subjects(self, address):
        return [mail['Subject'] for mail in self.mails if mail['To'] == address]

    @contextlib.contextmanager
    def running(self):
        server = controller.Controller(
            self, '127.0.0.1', self.port, server_hostname='localhost'
        )
        server.start()
        try:
            yield self
        finally:
            server.stop()
