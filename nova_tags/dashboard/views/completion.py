"""What the scripts ask for: keys and values to offer, and what a launch needs."""

import collections
from typing import Any

from django import http

from nova_tags.dashboard import requirements
from nova_tags.dashboard.views import base
from nova_tags.model import compliance, resource_types
from nova_tags.model.variables import Variables

_VALUES_OFFERED = 200


class _JsonView(base.Page):
    def report_problem(self, problem: str) -> Any:
        return base.json_error(problem)


class Completions(_JsonView):
    def get(self, request: Any) -> Any:
        """Offer what policies allow, and then what is most used."""
        offered: dict[str, list[str]] = collections.defaultdict(list)
        stored = self.cloud.policies()
        for policy in stored:
            for key, key_rules in policy.keys_for_project(Variables()).items():
                offered[key] += sorted(key_rules.suggested_values())
        for key, counts in self.cloud.tags.summary().items():
            offered[key] += sorted(counts, key=lambda value: -counts[value])
        if not self.cloud.is_admin_dashboard and 'for_instance' in request.GET:
            enforced = requirements.policy_set(
                compliance.enforced(stored), request.user, resource_types.INSTANCE.name
            )
            for key, values in offered.items():
                offered[key] = [
                    value
                    for value in values
                    if not enforced.violations_caused({}, {key: value})
                ]
        keys = [
            (key, list(dict.fromkeys(offered[key]))[:_VALUES_OFFERED])
            for key in sorted(offered)
        ]
        return http.JsonResponse({'keys': keys})


class Launch(_JsonView):
    def get(self, request: Any) -> Any:
        """Tell what the policies ask of a new instance, and mean for its tags."""
        self.cloud.require_write()
        user, stored, type_name = (
            request.user,
            self.cloud.policies(),
            resource_types.INSTANCE.name,
        )
        typed = dict(
            zip(request.GET.getlist('key'), request.GET.getlist('value'), strict=False)
        )
        enforced = compliance.enforced(stored)
        policy_set = requirements.policy_set(enforced, user, type_name)
        tags = policy_set.with_defaults(typed)
        return http.JsonResponse(
            {
                'keys': requirements.of_new(stored, user, type_name),
                'refusals': [
                    violation.message
                    for violation in policy_set.violations_caused({}, typed)
                ],
                'notes': requirements.lifecycle_notes(
                    enforced, user.project_id, type_name, tags
                ),
            }
        )
