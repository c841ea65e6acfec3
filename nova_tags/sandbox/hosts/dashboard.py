import os
import runpy
import sys
import types

from nova_tags.sandbox import layout
from nova_tags.sandbox.hosts import support


def prepare(sandbox: layout.Sandbox) -> None:
    """Horizon has no database."""


def theme_cache_key(key: str) -> str:
    """Horizon 27 would give every theme the style sheet that it compiled first."""
    from horizon.utils import scss_filter

    return f'django_compressor.{scss_filter.theme()}.{key}'


def serve(sandbox: layout.Sandbox) -> support.Applications:
    """Give Horizon its settings and enabled files, with no write to its package."""
    from django.contrib.staticfiles import handlers
    from django.core import wsgi
    from openstack_dashboard.local import enabled

    enabled.__path__.append(str(sandbox.etc / 'enabled'))
    local = sys.modules['local.local_settings'] = types.ModuleType('local_settings')
    vars(local).update(runpy.run_path(str(sandbox.config_file(layout.DASHBOARD))))
    os.environ['DJANGO_SETTINGS_MODULE'] = 'openstack_dashboard.settings'
    return {layout.DASHBOARD: handlers.StaticFilesHandler(wsgi.get_wsgi_application())}
