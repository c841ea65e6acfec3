import sqlalchemy as sa

from nova_tags.sandbox import layout
from nova_tags.sandbox.hosts import support


def prepare(sandbox: layout.Sandbox) -> None:
    from heat.db import models

    # Heat counts on a row id never being used twice, which SQLite promises only with
    # AUTOINCREMENT. Without it, a stack update deletes another resource's row.
    for table in models.BASE.metadata.tables.values():
        table.dialect_options['sqlite']['autoincrement'] = True
    models.BASE.metadata.create_all(sa.create_engine(sandbox.sqlite_url('heat')))


def serve(sandbox: layout.Sandbox) -> support.Applications:
    support.use_threads()
    from heat.wsgi import api

    # isort: split
    from heat.common import config
    from heat.engine import service

    service.EngineService('heat', 'engine').start()
    return {'heat': api.application, 'cfn': config.load_paste_app('heat-api-cfn')}
