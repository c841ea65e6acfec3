"""The Tags tab of Horizon's own pages."""

from typing import Any

from django.middleware import csrf
from django.utils.translation import gettext_lazy as _
from horizon import tabs

from nova_tags.dashboard import api
from nova_tags.dashboard.views import editor
from nova_tags.model import resource_types


class TagsTab(tabs.Tab):
    name = _('Tags')
    slug = 'ec2_tags'
    template_name = 'ec2_tags/_tab.html'
    permissions = ('openstack.services.compute',)
    # Or a slow tag store would hold up the whole page.
    preload = False
    type_name: str
    # The page's argument that holds the resource, or its id.
    argument: str

    def get_context_data(self, request: Any) -> dict[str, Any]:
        cloud = api.Cloud(request)
        resource = self.tab_group.kwargs[self.argument]
        context = {'cloud': cloud, 'csrf_token': csrf.get_token(request)}
        resource_id = getattr(resource, 'id', resource)
        try:
            editor.fill_context(context, cloud, self.type_name, resource_id)
        except api.ERRORS as error:
            context['problem'] = api.explain(error)
        return context


def __getattr__(class_name: str) -> type[TagsTab]:
    """Provide each type's tab class, such as InstanceTab, for Horizon to import."""
    for resource_type in resource_types.TYPES.values():
        tab = resource_type.horizon_tab
        if tab and tab.class_name == class_name:
            attributes = {'type_name': resource_type.name, 'argument': tab.argument}
            return type(class_name, (TagsTab,), attributes)
    raise AttributeError(f'module {__name__!r} has no attribute {class_name!r}')
