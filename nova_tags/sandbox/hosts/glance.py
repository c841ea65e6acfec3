import os
import shutil

from nova_tags.sandbox import layout
from nova_tags.sandbox.hosts import support


def prepare(sandbox: layout.Sandbox) -> None:
    support.manage('glance.cmd.manage', ['db', 'sync'])


def serve(sandbox: layout.Sandbox) -> support.Applications:
    # Glance's WSGI module insists on this file name.
    shutil.copy(
        sandbox.config_file('glance'), sandbox.data('glance') / 'glance-api.conf'
    )
    os.environ['OS_GLANCE_CONFIG_DIR'] = str(sandbox.data('glance'))
    from glance.wsgi import api

    return {'glance': api.application}
