import horizon
from django.utils.translation import gettext_lazy as _


class ProjectTags(horizon.Panel):
    name = _('Tags')
    slug = 'ec2_tags'
    permissions = ('openstack.services.compute',)


class AdminTags(ProjectTags):
    urls = 'admin_urls'
