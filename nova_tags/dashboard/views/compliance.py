"""What breaks which policy, and its repair."""

from typing import Any

from django import shortcuts

from nova_tags.client import repair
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
    template_name = 'ec2_tags/applied.html'
    section = 'compliance'

    def get(self, request: Any) -> Any:
        return shortcuts.redirect(self.cloud.url('compliance'))

    def post(self, request: Any) -> None:
        steps = repair.plan(self.cloud.tags, _filters(request.POST)).steps
        steps.sort(key=lambda step: bool(step.problem))
        self.context['remaining'] = len(steps[changes.MAX_STEPS :])
        self.apply(steps[: changes.MAX_STEPS])
