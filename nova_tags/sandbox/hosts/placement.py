import os

from nova_tags.sandbox import layout
from nova_tags.sandbox.hosts import support


def prepare(sandbox: layout.Sandbox) -> None:
    support.manage('placement.cmd.manage', ['db', 'sync'])


def serve(sandbox: layout.Sandbox) -> support.Applications:
    os.environ['OS_PLACEMENT_CONFIG_DIR'] = str(sandbox.etc)
    from placement.wsgi import api

    return {'placement': api.application}
