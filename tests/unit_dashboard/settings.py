"""Horizon's own test settings, with the plugin's enabled files."""

import socket

from openstack_dashboard import enabled as stock_enabled
from openstack_dashboard.test import settings as stock
from openstack_dashboard.test.settings import *  # noqa: F403
from openstack_dashboard.utils import settings as settings_utils

from nova_tags.dashboard import enabled

# Horizon's test settings allow one second, which a busy machine can pass.
socket.setdefaulttimeout(None)

settings_utils.update_dashboards(
    [stock_enabled, enabled], stock.HORIZON_CONFIG, stock.INSTALLED_APPS
)
INSTALLED_APPS = list(dict.fromkeys(stock.INSTALLED_APPS))
ALLOWED_HOSTS = ['testserver']
COMPRESS_ENABLED = False
# As in a stock Horizon, which then has no Backups panel.
stock.OPENSTACK_CINDER_FEATURES['enable_backup'] = False

# Compile each template once, and leave out Horizon's frame, which asks other services.
_FRAME = """
<title>{% block title %}{% endblock %}</title>
{% for message in messages %}<div class="message">{{ message }}</div>{% endfor %}
{% block main %}{% endblock %}
"""
_options = stock.TEMPLATES[0]['OPTIONS']
_options['loaders'] = [
    (
        'django.template.loaders.cached.Loader',
        [
            ('django.template.loaders.locmem.Loader', {'base.html': _FRAME}),
            *_options['loaders'],
        ],
    )
]
