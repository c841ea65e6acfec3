"""Run one task of one service: ``TASK SERVICE DIR``."""

import importlib
import os
import sys
import threading
from pathlib import Path

from cheroot import wsgi

from nova_tags.sandbox import layout
from nova_tags.sandbox.hosts import sqlite

THREADS = 16


def main(task: str, service: str, root: str) -> None:
    sandbox = layout.Sandbox.load(Path(root))
    host = importlib.import_module(f'nova_tags.sandbox.hosts.{service}')
    # The services read their configuration's name from the command line.
    sys.argv = [service, '--config-file', str(sandbox.config_file(service))]
    if task != 'serve':
        getattr(host, task)(sandbox)
        return

    sqlite.adapt(sandbox.data(service))
    servers = [
        wsgi.Server(
            (layout.HOST, sandbox.port(api)),
            application,
            numthreads=THREADS,
            request_queue_size=128,
        )
        for api, application in host.serve(sandbox).items()
    ]
    for server in servers[1:]:
        threading.Thread(target=server.start).start()
    servers[0].start()


if __name__ == '__main__':
    try:
        main(*sys.argv[1:])
    except BaseException as error:
        sys.excepthook(type(error), error, error.__traceback__)
        # A plain exit would wait for the service's worker threads.
        os._exit(1)
