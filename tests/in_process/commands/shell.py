"""Runs ``openstack ec2`` commands in this process.

cliff finds each command by its entry point, parses its arguments and formats its
output, as in the real shell. Only the login is replaced, by the test user's own.
"""

import contextlib
import functools
import io
import logging
import threading
import types

from cliff import app, commandmanager


@functools.cache
def _commands():
    return commandmanager.CommandManager('openstack.extension')


class _Shell(app.App):
    def __init__(self, user, stdout, stderr):
        super().__init__('openstack', '0', _commands(), stdout=stdout, stderr=stderr)
        # A user of the sandbox has a whole connection.
        connection = getattr(user, 'sdk', None) or user
        self.client_manager = types.SimpleNamespace(
            sdk_connection=connection,
            auth_ref=connection.session.auth.get_access(connection.session),
        )

    def configure_logging(self):
        """cliff would add a handler for each command, and never remove one."""


@contextlib.contextmanager
def _logging_to(stream):
    handler = logging.StreamHandler(stream)
    handler.setLevel(logging.WARNING)
    # The API logs from other threads of this process.
    own_thread = threading.get_ident()
    handler.addFilter(lambda record: record.thread == own_thread)
    logging.getLogger().addHandler(handler)
    try:
        yield
    finally:
        logging.getLogger().removeHandler(handler)


def openstack(user, *arguments, status=0):
    stdout = io.TextIOWrapper(io.BytesIO(), encoding='utf-8', write_through=True)
    stderr = io.StringIO()
    with (
        contextlib.redirect_stdout(stdout),
        contextlib.redirect_stderr(stderr),
        _logging_to(stderr),
    ):
        try:
            returned = _Shell(user, stdout, stderr).run(list(map(str, arguments)))
        except SystemExit as usage_error:
            returned = usage_error.code
    result = types.SimpleNamespace(
        stdout=stdout.buffer.getvalue().decode(), stderr=stderr.getvalue()
    )
    assert returned == status, result.stdout + result.stderr
    return result
