from nova_tags.dashboard.extra_tabs import extra_tabs

PANEL = 'ec2_tags'
PANEL_DASHBOARD = 'project'
PANEL_GROUP = 'compute'
ADD_PANEL = 'nova_tags.dashboard.panel.ProjectTags'

ADD_INSTALLED_APPS = ['nova_tags.dashboard']
ADD_ANGULAR_MODULES = ['horizon.dashboard.project.ec2-tags']
ADD_SCSS_FILES = ['ec2_tags/tags.scss']
AUTO_DISCOVER_STATIC_FILES = True

EXTRA_TABS = extra_tabs(PANEL_DASHBOARD)
