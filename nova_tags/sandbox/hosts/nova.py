import os
import sys

from nova_tags.sandbox import layout
from nova_tags.sandbox.hosts import support


def prepare(sandbox: layout.Sandbox) -> None:
    cell0 = sandbox.sqlite_url('nova', 'cell0')
    support.manage(
        'nova.cmd.manage',
        ['api_db', 'sync'],
        ['cell_v2', 'map_cell0', '--database_connection', cell0],
        ['cell_v2', 'create_cell', '--name', 'cell1'],
        ['db', 'sync'],
    )


def sync_tag_store(sandbox: layout.Sandbox) -> None:
    support.manage('nova_tags.cmd.manage', ['db', 'sync'])


def serve(sandbox: layout.Sandbox) -> support.Applications:
    os.environ['OS_NOVA_CONFIG_DIR'] = str(sandbox.etc)
    from nova.wsgi import osapi_compute

    # isort: split
    from nova import context, service
    from nova.compute import rpcapi
    from nova.objects import host_mapping
    from paste import deploy

    from nova_tags.sandbox.hosts import nova_driver

    # Nova looks for compute drivers only below nova.virt.
    sys.modules['nova.virt.sandbox'] = nova_driver
    service.Service.create(binary='nova-conductor', topic='conductor').start()
    service.Service.create(binary='nova-scheduler', topic='scheduler').start()
    for host in layout.COMPUTE_ZONES:
        nova_driver.present_identity_of(host)
        compute = service.Service.create(
            host=host,
            binary='nova-compute',
            topic=rpcapi.RPC_TOPIC,
            topic_alt=rpcapi.RPC_TOPIC_ALT,
        )
        compute.start()
    host_mapping.discover_hosts(context.get_admin_context())
    metadata = deploy.loadapp(f'config:{sandbox.etc}/api-paste.ini', name='metadata')
    return {'nova': osapi_compute.application, 'metadata': metadata}
