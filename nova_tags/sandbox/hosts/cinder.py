import os

from nova_tags.sandbox import layout
from nova_tags.sandbox.hosts import support


def prepare(sandbox: layout.Sandbox) -> None:
    support.manage('cinder.cmd.manage', ['db', 'sync'])


def serve(sandbox: layout.Sandbox) -> support.Applications:
    os.environ['OS_CINDER_DISABLE_EVENTLET_PATCHING'] = '1'
    support.use_threads()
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
    return {'cinder': api.application}
