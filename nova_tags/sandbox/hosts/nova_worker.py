"""A further nova-api process."""

import functools
import os
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from webob import client

from nova_tags.sandbox import layout
from nova_tags.sandbox.hosts import support


def serve(sandbox: layout.Sandbox) -> support.Applications:
    os.environ['OS_NOVA_CONFIG_DIR'] = str(sandbox.etc)
    from nova.wsgi import osapi_compute

    main_port = sandbox.worker_port(0)
    return {'nova': functools.partial(_route, osapi_compute.application, main_port)}


def _route(
    nova: WSGIApplication,
    main_port: int,
    environ: WSGIEnvironment,
    start_response: StartResponse,
) -> Iterable[bytes]:
    """Pass on what may need Nova's workers: messages do not leave the main process."""
    path = environ['PATH_INFO']
    if (
        environ['REQUEST_METHOD'] == 'GET'
        or 'os-ec2-tags' in path
        or '/services/' in path
    ):
        return nova(environ, start_response)
    forwarded = {**environ, 'SERVER_NAME': layout.HOST, 'SERVER_PORT': str(main_port)}
    return client.send_request_app(forwarded, start_response)
