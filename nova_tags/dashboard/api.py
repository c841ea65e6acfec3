"""The tag API, as the user of one request to Horizon sees it."""

import functools
import logging
from typing import Any

from django import urls
from django.conf import settings
from django.utils.translation import gettext as _
from horizon.utils import functions
from keystoneauth1 import adapter, session, token_endpoint
from openstack_dashboard.api import base, keystone

from nova_tags import client
from nova_tags.client import records
from nova_tags.model import errors, policies

LOG = logging.getLogger(__name__)

# What a page reports in place of the part that it could not fill.
ERRORS = (client.ClientError, errors.TagError)
_DEFAULT_TIMEOUT = 30
# A page's selection has to fit in the 1,000 fields that Django takes from a form.
_MAX_PAGE_SIZE = 500


class Cloud:
    """The user's project or, below the Admin dashboard, all projects."""

    def __init__(self, request: Any, timeout: float | None = None) -> None:
        self.request = request
        self._timeout = timeout or getattr(
            settings, 'EC2_TAGS_TIMEOUT', _DEFAULT_TIMEOUT
        )
        _horizon, self.dashboard, *_panel = request.resolver_match.namespaces

    @property
    def is_admin_dashboard(self) -> bool:
        return self.dashboard == 'admin'

    @functools.cached_property
    def tags(self) -> client.Client:
        login = token_endpoint.Token(
            base.url_for(self.request, 'compute'), self.request.user.token.id
        )
        verify = not settings.OPENSTACK_SSL_NO_VERIFY and (
            settings.OPENSTACK_SSL_CACERT or True
        )
        tags = client.Client(
            adapter.Adapter(session.Session(login, verify=verify), 'compute'),
            self._timeout,
        )
        return tags.for_all_projects() if self.is_admin_dashboard else tags

    @functools.cached_property
    def allowed(self) -> dict[str, bool]:
        """Say which controls to show. The API still authorizes each request."""
        return self.tags.info()['allowed']

    def require_write(self) -> None:
        if not self.allowed['write']:
            raise errors.Forbidden(_('You are not allowed to change tags.'))

    def policies(self) -> list[policies.Policy]:
        visible = [policies.Policy.from_view(view) for view in self.tags.policies()]
        if self.is_admin_dashboard:
            return visible
        # The API shows an admin the cloud's policies for other projects too.
        project_id = self.request.user.project_id
        return [policy for policy in visible if policy.binds(project_id)]

    def window(self) -> records.Window:
        """Return the page of a list that the address asks for."""
        size = min(functions.get_page_size(self.request), _MAX_PAGE_SIZE)
        return records.Window(size, self.request.GET.get('marker') or None)

    @functools.cached_property
    def project_names(self) -> dict[str, str]:
        try:
            projects, _more = keystone.tenant_list(self.request)
        except Exception as error:
            LOG.warning('Projects are shown by id, for lack of names: %r', error)
            return {}
        return {project.id: project.name for project in projects}

    @property
    def project_choices(self) -> list[tuple[str, str]]:
        names = self.project_names
        in_order = sorted(names, key=lambda project_id: names[project_id].casefold())
        return [(project_id, names[project_id]) for project_id in in_order]

    def url(self, name: str, *arguments: str) -> str:
        return urls.reverse(f'horizon:{self.dashboard}:ec2_tags:{name}', args=arguments)


def explain(error: Exception) -> str:
    if isinstance(error, client.NotInstalled):
        return _(
            "Tags are not available: this cloud's compute service does not have the "
            'nova-tags extension. Ask its operator.'
        )
    if isinstance(error, client.Unavailable) and not error.names_service:
        LOG.warning('The tag API is not available: %r', error)
        return _('The tag service is not answering. Try again later.')
    return str(error)
