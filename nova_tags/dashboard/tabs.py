"""The Tags tab of Horizon's own pages."""

from typing import Any

from django.middleware import csrf
from django.utils.translation import gettext_lazy as _
from horizon import tabs

from nova_tags.dashboard import api
from nova_tags.dashboard.views import editor


class TagsTab(tabs.Tab):
    name = _('Tags')
    slug = 'ec2_tags'
    template_name = 'ec2_tags/_tab.html'
    permissions = ('openstack.services.compute',)
    # Or a slow tag store would hold up the whole page.
    preload = False
    kind: str
    # The page's argument that holds the resource, or its id.
    argument: str

    def get_context_data(self, request: Any) -> dict[str, Any]:
        cloud = api.Cloud(request)
        resource = self.tab_group.kwargs[self.argument]
        context = {'cloud': cloud, 'csrf_token': csrf.get_token(request)}
        try:
            editor.fill(context, cloud, self.kind, getattr(resource, 'id', resource))
        except api.ERRORS as error:
            context['problem'] = api.explain(error)
        return context


class InstanceTab(TagsTab):
    kind, argument = 'instance', 'instance'


class VolumeTab(TagsTab):
    kind, argument = 'volume', 'volume'


class SnapshotTab(TagsTab):
    kind, argument = 'snapshot', 'snapshot'


class NetworkTab(TagsTab):
    kind, argument = 'vpc', 'network_id'


class SubnetTab(TagsTab):
    kind, argument = 'subnet', 'subnet'


class PortTab(TagsTab):
    kind, argument = 'network-interface', 'port'


class RouterTab(TagsTab):
    kind, argument = 'route-table', 'router'
