"""Spreads the members of a group of instances over availability zones."""

import functools
from typing import Any

from heat.common import exception, grouputils
from heat.engine import properties
from heat.engine.resources.openstack.heat import instance_group

from heat_plugins.engine import events, nesting, private, stacks
from heat_plugins.engine.member_plan import MemberPlan
from heat_plugins.launching import zones
from heat_plugins.resources.scaling_groups import PlanMembers, members_in

_ZONES = instance_group.InstanceGroup.AVAILABILITY_ZONES
_SUBNETS = 'VPCZoneIdentifier'


class GroupZones(PlanMembers):
    properties_schema = {
        _ZONES: properties.Schema(
            properties.Schema.LIST,
            'The zones over which to spread new members. It is required unless the '
            f'group has {_SUBNETS}.',
            update_allowed=True,
        )
    }
    # Not in a rolling update, which counts on the oldest members being the ones to go.
    _is_resizing = False

    def validate_template(self) -> Any:
        result = super().validate_template()
        if not {_ZONES, _SUBNETS} & set(self.properties.data):
            raise exception.StackValidationFailed(
                'Property error',
                [self.stack.t.RESOURCES, self.name],
                f'Property {_ZONES} not assigned',
            )
        return result

    def resize(self, new_capacity: int) -> None:
        self._is_resizing = True
        try:
            super().resize(new_capacity)
        finally:
            self._is_resizing = False

    def _create_template(self, num_instances: int, *args: Any, **kwargs: Any) -> Any:
        template = super()._create_template(num_instances, *args, **kwargs)
        if self._is_resizing and num_instances and self.resource_id:
            self._keep_zones_even(template)
        return template

    def plan_members(self, plan: MemberPlan, members: dict[str, Any]) -> None:
        super().plan_members(plan, members)
        usable = self._usable_zones
        plan.zones = zones.spread(members, self._staying(members), usable)
        if usable:
            plan.fallback_zones = zones.fallbacks(plan.zones, usable, self._cloud_zones)

    def _keep_zones_even(self, template: Any) -> None:
        """Choose again which members stay. Heat lets the failed go, then the oldest."""
        rows = self._member_rows()
        size = len(members_in(template))
        healthy = {name for name, row in rows.items() if row.status != self.FAILED}
        if len(healthy) <= size or not self._usable_zones:
            return
        plan = MemberPlan.of(self._old_template())
        members = dict(grouputils.get_member_definitions(self))
        placed = {name: self._zone_of(rows[name], plan) for name in members}
        staying = zones.members_to_keep(placed, size, self._usable_zones)
        if len(staying) == size and set(staying) != members_in(template).keys():
            template.remove_all_resources()
            for name in staying:
                template.add_resource(members[name], name)
            for output in private.member_outputs(self, template):
                template.add_output(output)

    def _staying(self, members: dict[str, Any]) -> dict[str, str]:
        """Return the zones of the members that keep their place."""
        if self.resource_id is None or not self._usable_zones:
            return {}
        old_template = self._old_template()
        old_members, plan = members_in(old_template), MemberPlan.of(old_template)
        staying = {}
        for name, row in self._member_rows().items():
            if name not in members:
                continue
            zone = self._zone_of(row, plan)
            old_settings = _launch_settings(old_members.get(name, {}))
            has_changed = _launch_settings(members[name]) != old_settings
            may_be_replaced = has_changed or row.status == self.FAILED
            if zone and (zone in self._usable_zones or not may_be_replaced):
                staying[name] = zone
        return staying

    def _zone_of(self, row: Any, plan: MemberPlan) -> str | None:
        """Ask Nova only about a member that did not go where it was planned."""
        has_moved = zones.FALLBACK_USED in stacks.row_data(row)
        if row.name in plan.zones and not has_moved:
            return plan.zones[row.name]
        return zones.of_server(self, row.physical_resource_id)

    def _member_rows(self) -> dict[str, Any]:
        return {row.name: row for row in nesting.rows(self.context, self.resource_id)}

    def _old_template(self) -> Any:
        return grouputils.GroupInspector.from_parent_resource(self).template()

    @functools.cached_property
    def _cloud_zones(self) -> list[str]:
        return zones.available(self) or []

    @functools.cached_property
    def _usable_zones(self) -> list[str]:
        listed = (str(zone).strip() for zone in self.properties[_ZONES] or ())
        asked = list(dict.fromkeys(filter(None, listed)))
        if not (asked and self._cloud_zones):
            return []
        usable = [zone for zone in asked if zone in self._cloud_zones]
        if unknown := [zone for zone in asked if zone not in usable]:
            events.warn(
                self,
                f'skipping AvailabilityZones that are unknown or unavailable: '
                f'{", ".join(unknown)}. The cloud has: {", ".join(self._cloud_zones)}.'
                + ('' if usable else ' Nova will choose.'),
            )
        return usable


def _launch_settings(member: dict[str, Any]) -> dict[str, Any]:
    return {**member.get('Properties', {}), 'Tags': None}
