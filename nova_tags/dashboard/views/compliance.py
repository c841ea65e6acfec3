"""What breaks which policy, and its repair."""

from typing import Any

from nova_tags.client import bulk, repair
from nova_tags.dashboard import type_labels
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
        filters, window = _filters(request.GET), self.cloud.window()
        self.context.update(
            filters=filters,
            window=window,
            type_choices=type_labels.choices(),
            allowed=self.cloud.allowed,
            policies=sorted({policy.name for policy in self.cloud.policies()}),
        )
        self.context['violations'] = list(
            self.cloud.tags.within(window).compliance(
                filters.resource_type, filters.resource_id, filters.policy
            )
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
        steps = bulk.dry_run(self.cloud.tags, steps)
        # Or the same refused ones would fill each preview.
        steps.sort(key=lambda step: bool(step.problem))
        self.context['remaining'] = len(steps[changes.MAX_STEPS :])
        self.preview(steps[: changes.MAX_STEPS])
