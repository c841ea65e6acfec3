"""What breaks which policy, and its repair."""

from typing import Any

from nova_tags.client import bulk, repair
from nova_tags.dashboard import type_labels
from nova_tags.dashboard.listing import Listing
from nova_tags.dashboard.views import base, changes


def _filters(parameters: Any) -> repair.Filters:
    return repair.Filters(
        resource_type=parameters.get('resource_type') or None,
        resource_id=parameters.get('resource_id') or None,
        policy=parameters.get('policy') or None,
    )


class Index(base.Page):
    template_name = 'ec2_tags/compliance.html'
    section = 'compliance'

    def get(self, request: Any) -> None:
        filters = _filters(request.GET)
        project_id = request.GET.get('project_id', '')
        self.context.update(
            filters=filters,
            project_id=project_id,
            type_choices=type_labels.choices(),
            allowed=self.cloud.allowed,
            policies=sorted({policy.name for policy in self.cloud.policies()}),
        )
        # To count and sort, the API has to check everything, and a cloud is too large.
        if self.cloud.is_admin_dashboard and not project_id:
            window = self.context['window'] = self.cloud.window()
            self.context['violations'] = repair.check(
                self.cloud.tags.within(window), filters
            )
            return
        listing = self.context['listing'] = Listing(self.cloud)
        query = [(name, value) for name, value in filters._asdict().items() if value]
        if project_id:
            query.append(('project_id', project_id))
        self.context['violations'], listing.count = (
            self.cloud.tags.reports.sorted_violations([*query, *listing.query])
        )


class Repair(changes.BulkPage):
    """Only previews. The page that applies a preview makes just those changes."""

    template_name = 'ec2_tags/repair.html'
    section = 'compliance'

    def get(self, request: Any) -> None:
        self.cloud.require_write()
        list_query = request.GET.copy()
        list_query.pop('resource_id', None)
        list_query.pop('opened_in', None)
        self.context['return_query'] = list_query.urlencode()
        steps = repair.plan(self.cloud.tags, _filters(request.GET)).steps
        listing, project_id = Listing(self.cloud), request.GET.get('project_id')
        shown = [
            step
            for step in steps
            if listing.has_name(step.resource.name or step.resource.resource_id)
            if not project_id or step.resource.project_id == project_id
        ]
        steps = bulk.dry_run(self.cloud.tags, shown)
        # Or the same refused ones would fill each preview.
        steps.sort(key=lambda step: bool(step.problem))
        self.context['remaining'] = len(steps[changes.MAX_STEPS :])
        self.preview(steps[: changes.MAX_STEPS])
