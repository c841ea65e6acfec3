# This needs _1150_project_ec2_tags_panel.py beside it.
from nova_tags.dashboard.extra_tabs import extra_tabs

PANEL = 'ec2_tags'
PANEL_DASHBOARD = 'admin'
PANEL_GROUP = 'compute'
ADD_PANEL = 'nova_tags.dashboard.panel.AdminTags'

EXTRA_TABS = extra_tabs(PANEL_DASHBOARD)
