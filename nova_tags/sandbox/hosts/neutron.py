import os
import sys
import time
import types

import sqlalchemy as sa
from sqlalchemy import orm

from nova_tags.sandbox import layout
from nova_tags.sandbox.hosts import support


def prepare(sandbox: layout.Sandbox) -> None:
    # Neutron's migrations do not run on SQLite.
    from neutron.db.migration.models import head

    head.get_metadata().create_all(sa.create_engine(sandbox.sqlite_url('neutron')))


def serve(sandbox: layout.Sandbox) -> support.Applications:
    os.environ['OS_NEUTRON_CONFIG_FILES'] = str(sandbox.config_file('neutron'))
    support.use_threads()
    # Neutron's API asks uWSGI when it started and which worker it is.
    uwsgi = sys.modules['uwsgi'] = types.ModuleType('uwsgi')
    vars(uwsgi).update(
        opt={'start-time': b'%d' % time.time()}, numproc=1, worker_id=lambda: 1
    )
    from neutron.wsgi import api

    # isort: split
    from neutron import policy

    # Or a list of ports, if it is the first request, fails for lack of a relationship.
    orm.configure_mappers()
    # Or requests that come while the first one loads the rules are shown nothing.
    policy.init()
    return {'neutron': api.application}
