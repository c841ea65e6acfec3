"""The real nova-api, reporting each request's SQL statements and outbound calls.

Usage: ``python -m tests.support.counting_nova PORT``; one request at a time.
"""

import collections
import sys
import threading
from unittest import mock
from wsgiref import simple_server

import requests
import sqlalchemy as sa
import webob.dec


def main():
    port = int(sys.argv.pop())
    from nova.wsgi import osapi_compute

    # After Nova, which refuses to start if eventlet was imported first.
    from nova_tags.service import background, launches
    from nova_tags.store import policies

    counts = collections.Counter()
    # Other tests leave launches to finish, and change policies during our writes.
    launches.Launches.finish_pending = lambda self: None
    require_current = policies.Snapshot.require_current

    def count_as_one_statement(snapshot, connection):
        before = counts['sql']
        require_current(snapshot, connection)
        counts['sql'] = before + 1

    policies.Snapshot.require_current = count_as_one_statement

    @sa.event.listens_for(sa.Engine, 'before_cursor_execute')
    def count_statement(connection, cursor, statement, parameters, context, many):
        if threading.current_thread().name.startswith(background.THREAD_PREFIX):
            return
        # Drivers send an INSERT of many rows as one statement, but nothing else.
        counts['sql'] += (
            len(parameters) if many and not statement.startswith('INSERT') else 1
        )

    @webob.dec.wsgify
    def counted(request):
        counts.clear()
        send.reset_mock()
        response = request.get_response(osapi_compute.application)
        response.headers['X-Counts'] = f'{counts["sql"]} {send.call_count}'
        urls = (call.args[1].url for call in send.call_args_list)
        response.headers['X-Urls'] = ' '.join(urls)
        return response

    with mock.patch.object(
        requests.Session, 'send', autospec=True, side_effect=requests.Session.send
    ) as send:
        simple_server.make_server('127.0.0.1', port, counted).serve_forever()


if __name__ == '__main__':
    main()
