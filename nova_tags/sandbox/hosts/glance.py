import os
import shutil
from typing import Any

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

    def application(environ: dict[str, Any], start_response: Any) -> Any:
        # Glance closes an upload's body. That would close the connection, which the
        # client may already be using for its next request.
        environ['wsgi.input'].close = lambda: None
        return api.application(environ, start_response)

    return {'glance': application}
