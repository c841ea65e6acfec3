"""The real nova-api, as if a later release no longer listed servers with get_all.

Usage: ``python -m tests.support.bypassing_nova PORT``.
"""

import sys
from wsgiref import simple_server


def main():
    port = int(sys.argv.pop())
    from nova.wsgi import osapi_compute

    # isort: split
    from nova.api.openstack.compute.servers import ServersController

    original, untouched = ServersController._get_servers, ServersController()
    ServersController._get_servers = lambda _, *args, **kwargs: original(
        untouched, *args, **kwargs
    )
    simple_server.make_server(
        '127.0.0.1', port, osapi_compute.application
    ).serve_forever()


if __name__ == '__main__':
    main()
