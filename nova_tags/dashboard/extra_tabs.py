"""EXTRA_TABS for the enabled files, which are read before Django is set up."""

from nova_tags.model import resource_types


def extra_tabs(dashboard: str) -> dict[str, list[str]]:
    """Horizon matches tab groups by name, so one that it lacks does no harm."""
    tabs_by_group = {}
    for resource_type in resource_types.TYPES.values():
        tab = resource_type.horizon_tab
        if not tab:
            continue
        group = tab.admin_group if dashboard == 'admin' else tab.project_group
        if group:
            path = f'openstack_dashboard.dashboards.{dashboard}.{group}'
            tabs_by_group[path] = [f'nova_tags.dashboard.tabs.{tab.class_name}']
    return tabs_by_group
