PANEL = 'ec2_tags'
PANEL_DASHBOARD = 'project'
PANEL_GROUP = 'compute'
ADD_PANEL = 'nova_tags.dashboard.panel.ProjectTags'

ADD_INSTALLED_APPS = ['nova_tags.dashboard']
ADD_ANGULAR_MODULES = ['horizon.dashboard.project.ec2-tags']
ADD_SCSS_FILES = ['ec2_tags/tags.scss']
AUTO_DISCOVER_STATIC_FILES = True

EXTRA_TABS = {
    f'openstack_dashboard.dashboards.project.{group}': [
        f'nova_tags.dashboard.tabs.{tab}'
    ]
    for group, tab in {
        'instances.tabs.InstanceDetailTabs': 'InstanceTab',
        'volumes.tabs.VolumeDetailTabs': 'VolumeTab',
        'snapshots.tabs.SnapshotDetailTabs': 'SnapshotTab',
        'networks.tabs.NetworkDetailsTabs': 'NetworkTab',
        'networks.subnets.tabs.SubnetDetailTabs': 'SubnetTab',
        'networks.ports.tabs.PortDetailTabs': 'PortTab',
        'routers.tabs.RouterDetailTabs': 'RouterTab',
    }.items()
}
