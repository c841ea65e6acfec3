"""What the scripts ask for: keys and values to offer, and what a launch needs."""

import collections
from typing import Any

from django import http

from nova_tags.dashboard.views import base
from nova_tags.model import policies, resource_types
from nova_tags.model.variables import Variables

_VALUES_OFFERED = 200


class _JsonView(base.Page):
    def report_problem(self, problem: str) -> Any:
        return base.json_error(problem)


class Completions(_JsonView):
    def get(self, request: Any) -> Any:
        """Offer what policies allow, and then what is most used."""
        offered: dict[str, list[str]] = collections.defaultdict(list)
        for policy in self.cloud.policies():
            for key, key_rules in policy.keys_for_project(Variables()).items():
                offered[key] += sorted(key_rules.suggested_values())
        for key, counts in self.cloud.tags.summary().items():
            offered[key] += sorted(counts, key=lambda value: -counts[value])
        keys = [
            (key, list(dict.fromkeys(offered[key]))[:_VALUES_OFFERED])
            for key in sorted(offered)
        ]
        return http.JsonResponse({'keys': keys})


class Launch(_JsonView):
    def get(self, request: Any) -> Any:
        """List the keys that policies require of a new instance."""
        self.cloud.require_write()
        user = request.user
        variables = Variables.of_login(user.username, user.project_name)
        required = {}
        for policy in self.cloud.policies():
            if not policy.covers(resource_types.INSTANCE.name):
                continue
            adds_defaults = policy.mode == policies.ENFORCE
            for key, key_rules in policy.keys_for_project(variables).items():
                if key_rules.is_required:
                    default = key_rules.default(variables) if adds_defaults else None
                    required[key] = {
                        'key': key,
                        'policy': policy.name,
                        'default': default,
                    }
        return http.JsonResponse({'required': list(required.values())})
