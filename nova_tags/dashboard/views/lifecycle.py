"""What expiry and schedules will do and have done, and how the agent's jobs run."""

import operator
from typing import Any

from django import shortcuts
from django.utils import http
from django.utils.translation import gettext as _
from horizon import messages

from nova_tags.dashboard.listing import Columns, Listing
from nova_tags.dashboard.views import base

_STEP_COLUMNS: Columns = {
    'name': lambda step: step['name'] or step['resource_id'],
    'due': operator.itemgetter('due_at'),
    'policy': operator.itemgetter('policy'),
}


class Index(base.Page):
    template_name = 'ec2_tags/lifecycle.html'
    section = 'lifecycle'

    def get(self, request: Any) -> None:
        self.context['allowed'] = self.cloud.allowed
        window = self.context['window'] = self.cloud.window()
        self.context['taken'] = list(self.cloud.tags.within(window).lifecycle.taken())
        with self.optional_part():
            coming = self.cloud.tags.lifecycle.coming()
            self.warn(*coming.warnings)
            listing = Listing(self.cloud, default_sort='due')
            steps = listing.select([*coming.steps, *coming.spared], _STEP_COLUMNS)
            self.context.update(has_steps=True, steps=steps, listing=listing)


class Renew(base.Page):
    section = 'lifecycle'

    def post(self, request: Any, server_id: str) -> Any:
        date = self.cloud.tags.lifecycle.renew(server_id)
        messages.success(request, _('The instance now expires at %s.') % date)
        origin = request.headers.get('Referer', '')
        is_ours = http.url_has_allowed_host_and_scheme(origin, [request.get_host()])
        return shortcuts.redirect(origin if is_ours else self.cloud.url('lifecycle'))


class Jobs(base.Page):
    template_name = 'ec2_tags/jobs.html'
    section = 'jobs'

    def get(self, request: Any) -> None:
        self.context.update(self.cloud.tags.jobs())
