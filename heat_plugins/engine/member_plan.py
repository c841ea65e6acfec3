"""What a group of instances tells its members besides their properties.

It travels in the Mappings of the group's hidden template. As properties, these would
make members differ, and a rolling update takes one that differs to be out of date.
"""

import dataclasses
from typing import Any, Self

from nova_tags.model import heat

_SECTION, _NAME = 'Mappings', 'NovaTags'


@dataclasses.dataclass
class MemberPlan:
    # Each member's zone. It is read only when the member's server is created.
    zones: dict[str, str] = dataclasses.field(default_factory=dict)
    # Tags that the group added, whose value is its Ref: the id of the members' stack,
    # which does not exist yet when the first members are defined.
    ref_keys: list[str] = dataclasses.field(default_factory=list)
    # The zones to try, in order, if a member's own cannot take it. The empty string
    # lets Nova choose.
    fallback_zones: list[str] = dataclasses.field(default_factory=list)

    @classmethod
    def of(cls, template: Any) -> Self:
        plan = (template.t.get(_SECTION) or {}).get(_NAME, {}) if template else {}
        # Any nested template can have Mappings, so it must not get to choose the keys.
        asked = plan.get('Tags', {}).get('Ref', [])
        ref_keys = [key for key in heat.METERING_KEYS[heat.AWS_GROUP] if key in asked]
        fallback_zones = plan.get('Fallback', {}).get('Zones', [])
        return cls(plan.get('Zones', {}), ref_keys, fallback_zones)

    @classmethod
    def for_member(cls, member: Any) -> Self:
        return cls.of(member.stack.t if member.stack.owner_id else None)

    def put_in(self, template: Any) -> None:
        plan: dict[str, Any] = {'Zones': self.zones, 'Tags': {'Ref': self.ref_keys}}
        if self.fallback_zones:
            plan['Fallback'] = {'Zones': self.fallback_zones}
        template.t.setdefault(_SECTION, {})[_NAME] = plan
