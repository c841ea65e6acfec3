"""Run one task of one service: ``TASK PROCESS DIR``."""

import importlib
import os
import sys
import threading
from pathlib import Path

from cheroot import wsgi

from nova_tags.sandbox import layout
from nova_tags.sandbox.hosts import sqlite, support, tuning

THREADS = 16


def main(task: str, process: str, root: str) -> None:
    sandbox = layout.Sandbox.load(Path(root))
    service, _, worker = process.partition('-')
    is_tuned = os.environ.get('NOVA_TAGS_SANDBOX_TUNED')
    if is_tuned:
        tuning.apply(sandbox.data(service))
    module = f'{service}_worker' if worker else service
    host = importlib.import_module(f'nova_tags.sandbox.hosts.{module}')
    # The services read their configuration's name from the command line.
    sys.argv = [service, '--config-file', str(sandbox.config_file(service))]
    if task != 'serve':
        getattr(host, task)(sandbox)
        return

    sqlite.adapt(sandbox.data(service))
    by_port = {sandbox.port(api): app for api, app in host.serve(sandbox).items()}
    support.refuse_green_threads()
    if is_tuned:
        tuning.apply_to_loaded(service)
    shared_port = None
    if service == 'nova' and sandbox.workers > 1:
        shared_port = sandbox.port('nova')
        by_port[sandbox.worker_port(int(worker or 0))] = by_port[shared_port]
    servers = [
        wsgi.Server(
            (layout.HOST, port),
            application,
            numthreads=THREADS,
            request_queue_size=128,
            # Closing an idle connection races with a client's next request on it.
            timeout=120,
            reuse_port=port == shared_port,
        )
        for port, application in by_port.items()
    ]
    for server in servers:
        # The default, 10, would drop the connections of the clients that come after.
        server.keep_alive_conn_limit = 256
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
