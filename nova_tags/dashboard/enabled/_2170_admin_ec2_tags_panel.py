# This needs _1150_project_ec2_tags_panel.py beside it.
PANEL = 'ec2_tags'
PANEL_DASHBOARD = 'admin'
PANEL_GROUP = 'compute'
ADD_PANEL = 'nova_tags.dashboard.panel.AdminTags'

EXTRA_TABS = {
    f'openstack_dashboard.dashboards.admin.{group}': [f'nova_tags.dashboard.tabs.{tab}']
    for group, tab in {
        'instances.tabs.AdminInstanceDetailTabs': 'InstanceTab',
        'volumes.tabs.VolumeDetailTabs': 'VolumeTab',
        'snapshots.tabs.SnapshotDetailsTabs': 'SnapshotTab',
        'networks.views.NetworkDetailsTabs': 'NetworkTab',
        'networks.ports.tabs.PortDetailTabs': 'PortTab',
        'routers.tabs.RouterDetailTabs': 'RouterTab',
    }.items()
}
