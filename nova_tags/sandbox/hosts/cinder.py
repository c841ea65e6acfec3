import os
from typing import Any

from nova_tags.sandbox import layout
from nova_tags.sandbox.hosts import support


def prepare(sandbox: layout.Sandbox) -> None:
    support.manage('cinder.cmd.manage', ['db', 'sync'])


def serve(sandbox: layout.Sandbox) -> support.Applications:
    _without_eventlet()
    from cinder.wsgi import api

    # isort: split
    from cinder import service

    service.Service.create(binary='cinder-scheduler').start()
    for backend in service.CONF.enabled_backends:
        service.Service.create(
            binary='cinder-volume',
            host=f'{service.CONF.host}@{backend}',
            service_name=backend,
            coordination=True,
        ).start()
        # Each backend is named after its zone.
        service.Service.create(
            binary='cinder-backup',
            host=f'backup-{backend}',
            service_name='backup',
            coordination=True,
        ).start()
    return {'cinder': api.application}


def _without_eventlet() -> None:
    os.environ['OS_CINDER_DISABLE_EVENTLET_PATCHING'] = '1'
    support.use_threads()
    # Cinder 28 has no such switch: its fake backend patches as it is imported, and its
    # RPC servers ask for green threads.
    import eventlet
    import oslo_messaging

    stock = oslo_messaging.get_rpc_server

    def get_rpc_server(*args: Any, **kwargs: Any) -> Any:
        return stock(*args, **kwargs | {'executor': 'threading'})

    eventlet.monkey_patch = lambda: None
    oslo_messaging.get_rpc_server = get_rpc_server
