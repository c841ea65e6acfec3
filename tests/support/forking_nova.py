"""The real nova-api, in a worker that is replaced at once whenever it dies.

Usage: ``python -m tests.support.forking_nova PORT``.
"""

import os
import socketserver
import sys
from unittest import mock
from wsgiref import simple_server

from nova_tags.service import background


class Server(socketserver.ThreadingMixIn, simple_server.WSGIServer):
    pass


def main():
    port = int(sys.argv.pop())
    # As under uWSGI's lazy-apps, only the workers run our threads.
    with mock.patch.object(background.PeriodicTask, 'ensure_started'):
        from nova.wsgi import osapi_compute

    server = simple_server.make_server(
        '127.0.0.1', port, osapi_compute.application, Server
    )
    while os.fork():
        os.wait()
    server.serve_forever()


if __name__ == '__main__':
    main()
