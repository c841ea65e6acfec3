"""What breaks which policy, and its repair."""

from typing import Any

from django import shortcuts

from nova_tags.client import repair
from nova_tags.dashboard import api, kinds
from nova_tags.dashboard.views import base, changes


def _scope(cloud: api.Cloud, given: Any) -> repair.Scope:
    names = ('resource_type', 'resource_id', 'policy')
    kind, uuid, policy = (given.get(name) or None for name in names)
    return repair.Scope(kind, uuid, policy, cloud.all_projects)


class Index(base.Page):
    template_name = 'ec2_tags/compliance.html'
    section = 'compliance'

    def get(self, request: Any) -> None:
        scope, window = _scope(self.cloud, request.GET), self.cloud.window()
        self.context.update(
            scope=scope,
            window=window,
            kinds=kinds.CHOICES,
            allowed=self.cloud.allowed,
            policies=sorted({each.name for each in self.cloud.policies()}),
        )
        self.context['violations'] = list(
            self.cloud.tags.within(window).compliance(*scope)
        )


class Repair(changes.Stepping):
    template_name = 'ec2_tags/applied.html'
    section = 'compliance'

    def get(self, request: Any) -> Any:
        return shortcuts.redirect(self.cloud.url('compliance'))

    def post(self, request: Any) -> None:
        steps = repair.plan(self.cloud.tags, _scope(self.cloud, request.POST)).steps
        steps.sort(key=lambda step: bool(step.problem))
        self.context['waiting'] = len(steps[changes.MAX_STEPS :])
        self.apply(steps[: changes.MAX_STEPS])
