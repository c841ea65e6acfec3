"""What the scripts ask for: keys and values to offer, and what a launch needs."""

import collections
from typing import Any

from django import http

from nova_tags.dashboard.views import base
from nova_tags.model import policies

_VALUES_OFFERED = 200


class _Json(base.Page):
    def failed(self, problem: str) -> Any:
        return base.refusal(problem)


class Completions(_Json):
    def get(self, request: Any) -> Any:
        """Offer what policies allow, and then what is most used."""
        offered: dict[str, list[str]] = collections.defaultdict(list)
        for policy in self.cloud.policies():
            for key, rule in policy.keys.items():
                offered[key] += sorted(rule.suggested_values())
        in_use = self.cloud.tags.summary(all_projects=self.cloud.all_projects)
        for key, counts in in_use.items():
            offered[key] += sorted(counts, key=lambda value: -counts[value])
        keys = [
            (key, [*dict.fromkeys(offered[key])][:_VALUES_OFFERED])
            for key in sorted(offered)
        ]
        return http.JsonResponse({'keys': keys})


class Launch(_Json):
    def get(self, request: Any) -> Any:
        """List the keys that policies require of a new instance."""
        self.cloud.require_write()
        required = {
            key: {
                'key': key,
                'policy': policy.name,
                'default': policy.mode == policies.ENFORCE
                and policy.document['keys'][key].get('default'),
            }
            for policy in self.cloud.policies()
            if policy.covers('instance')
            for key, rule in policy.keys.items()
            if rule.is_required
        }
        return http.JsonResponse({'required': list(required.values())})
