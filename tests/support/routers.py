"""``python -m tests.support.routers SERVICE CONFIG`` prints a service's writing routes.

Each is a method, a path with its placeholders, and a server action's name or null.
"""

import json
import os
import sys


def _nova(config_file):
    from nova_tags.backends import nova

    nova.configure([config_file], [])
    from nova.api.openstack.compute import routes

    return routes.APIRouterV21().map


def _cinder(config_file):
    from cinder import objects, rpc
    from cinder.common import config

    objects.register_all()
    config.CONF([], project='cinder', default_config_files=[config_file])
    rpc.init(config.CONF)
    from cinder.api.v3 import router

    return router.APIRouter().map


def writing_routes(mapper):
    for route in mapper.matchlist:
        methods = (route.conditions or {}).get('method', ['POST'])
        controller = route.defaults.get('controller')
        handler = route.defaults.get('action')
        if handler == 'action':
            names = list(getattr(controller, 'wsgi_actions', ()))
        else:
            is_served = hasattr(getattr(controller, 'controller', None), handler or '')
            names = (
                [None]
                if is_served or handler in getattr(controller, 'wsgi_actions', ())
                else []
            )
        for method in {methods} if isinstance(methods, str) else set(methods) - {'GET'}:
            yield from (
                [method, route.routepath, name] for name in names if method != 'GET'
            )


if __name__ == '__main__':
    mapper = {'nova': _nova, 'cinder': _cinder}[sys.argv[1]](sys.argv[2])
    print(json.dumps(list(writing_routes(mapper))), flush=True)
    # The services have started threads that never end.
    os._exit(0)
