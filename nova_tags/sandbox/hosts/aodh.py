from nova_tags.sandbox import layout
from nova_tags.sandbox.hosts import support


def prepare(sandbox: layout.Sandbox) -> None:
    from aodh.cmd import storage

    storage.dbsync()


def serve(sandbox: layout.Sandbox) -> support.Applications:
    """Serve the API alone: with no evaluator, alarms are stored but never fire."""
    from aodh.api import app

    return {'aodh': app.build_wsgi_app()}
