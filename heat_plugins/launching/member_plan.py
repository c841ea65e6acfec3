"""What a group tells its members besides their properties.

It travels in the Mappings of the group's hidden template. As properties, these would
make members differ, and a rolling update takes one that differs to be out of date.
"""

import dataclasses
from typing import Any, Self

# Alarms find a group's members by these keys. Only the AWS scaling group has both.
REF_KEYS = ('metering.groupname', 'metering.AutoScalingGroupName')

_SECTION, _NAME = 'Mappings', 'NovaTags'


@dataclasses.dataclass(frozen=True)
class MemberPlan:
    # Each member's zone. It is read only when the member's server is made.
    zones: dict[str, str] = dataclasses.field(default_factory=dict)
    # Tags that the group added, whose value is its Ref: the id of the members' stack,
    # which does not exist yet when the first members are defined.
    ref_keys: list[str] = dataclasses.field(default_factory=list)

    @classmethod
    def of(cls, template: Any) -> Self:
        plan = (template.t.get(_SECTION) or {}).get(_NAME, {}) if template else {}
        # Any nested template can have Mappings, so it must not get to choose the keys.
        asked = plan.get('Tags', {}).get('Ref', [])
        return cls(plan.get('Zones', {}), [key for key in REF_KEYS if key in asked])

    def put_in(self, template: Any) -> None:
        plan = {'Zones': self.zones, 'Tags': {'Ref': self.ref_keys}}
        template.t.setdefault(_SECTION, {})[_NAME] = plan
