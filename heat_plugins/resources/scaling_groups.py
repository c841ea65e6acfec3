"""OS::Heat::InstanceGroup and the two AutoScalingGroups."""

import copy
import functools
from collections.abc import Sequence
from typing import Any

from heat.common import grouputils
from heat.engine import properties
from heat.engine.resources.aws.autoscaling import autoscaling_group as aws
from heat.engine.resources.openstack.heat import autoscaling_group as native
from heat.engine.resources.openstack.heat import instance_group
from heat.objects import resource as resource_objects

from heat_plugins.engine import events, private
from heat_plugins.indexing import targets
from heat_plugins.launching import zones
from heat_plugins.launching.member_plan import REF_KEYS, MemberPlan
from heat_plugins.resources import group_references as groups
from heat_plugins.tagging import declared, failures, nested


def _schema(stock: Any) -> dict[str, Any]:
    zone_list = copy.copy(stock.properties_schema[stock.AVAILABILITY_ZONES])
    zone_list.description = 'The zones over which to spread new members.'
    zone_list.update_allowed = True
    propagate = properties.Schema(
        properties.Schema.BOOLEAN,
        "Whether the group's members get the tag.",
        default=True,
    )
    return {
        **stock.properties_schema,
        stock.AVAILABILITY_ZONES: zone_list,
        stock.TAGS: declared.list_schema(**{declared.PROPAGATE_AT_LAUNCH: propagate}),
    }


def _member_rows(group: Any) -> dict[str, Any]:
    if group.resource_id is None:
        return {}
    rows = resource_objects.Resource.get_all_active_by_stack(
        group.context, group.resource_id
    )
    return {row.name: row for row in sorted(rows.values(), key=lambda row: row.id)}


class _LaunchesInstances(nested.ReleasesMembers, groups.ReachesOtherStacks):
    """A group of AWS::EC2::Instance: hands down its tags, and spreads over zones."""

    metering_keys: Sequence[str] = REF_KEYS[:1]

    def validate_template(self) -> Any:
        result = super().validate_template()
        known = declared.known_pairs(self, self.TAGS)
        given = {key for key, _ in known if isinstance(key, str)}
        added = [(key, '') for key in self.metering_keys if key not in given]
        declared.for_resource(self, added + known)
        return result

    def _own_tags(self) -> list[dict[str, Any]]:
        return [
            {declared.KEY: tag[declared.KEY], declared.VALUE: tag[declared.VALUE]}
            for tag in self.properties.get(self.TAGS) or []
            if tag.get(declared.PROPAGATE_AT_LAUNCH, True)
        ]

    def _ref_keys(self) -> list[str]:
        given = [tag[declared.KEY] for tag in self._own_tags()]
        return [key for key in self.metering_keys if key not in given]

    def _tags(self) -> list[dict[str, Any]]:
        ref = self.FnGetRefId()
        added = [{declared.KEY: key, declared.VALUE: ref} for key in self._ref_keys()]
        return self._own_tags() + added

    def _create_template(
        self, num_instances: int, num_replace: int = 0, *args: Any, **kwargs: Any
    ) -> Any:
        template = super()._create_template(num_instances, num_replace, *args, **kwargs)
        # Not in a batch of a rolling update, which takes every member that changes off
        # the load balancer. A plain resize follows the last batch.
        if not num_replace:
            tags = private.member_tags(self)
            for member in _members(template).values():
                member.setdefault('Properties', {})[self.TAGS] = tags
        return template

    def create_with_template(
        self, child_template: Any, *args: Any, **kwargs: Any
    ) -> Any:
        self._add_plan(child_template)
        return super().create_with_template(child_template, *args, **kwargs)

    def update_with_template(
        self, child_template: Any, *args: Any, **kwargs: Any
    ) -> Any:
        self._add_plan(child_template)
        return super().update_with_template(child_template, *args, **kwargs)

    def _add_plan(self, template: Any) -> None:
        # A group whose creation failed early starts again from a bare dictionary.
        if not isinstance(template, dict):
            members = _members(template)
            placed = zones.spread(members, self._staying(members), self._usable_zones)
            MemberPlan(placed, self._ref_keys()).put_in(template)

    def _staying(self, members: dict[str, Any]) -> dict[str, str]:
        """Return the zones of the members that keep their place."""
        if self.resource_id is None or not self._usable_zones:
            return {}
        old_template = grouputils.GroupInspector.from_parent_resource(self).template()
        old_members, planned = _members(old_template), MemberPlan.of(old_template).zones
        staying = {}
        for name, row in _member_rows(self).items():
            if name not in members:
                continue
            zone = planned.get(name) or zones.of_server(self, row.physical_resource_id)
            may_be_rebuilt = _launch_settings(members[name]) != _launch_settings(
                old_members.get(name, {})
            ) or (row.status == self.FAILED and not failures.is_about_tags(row))
            if zone and (zone in self._usable_zones or not may_be_rebuilt):
                staying[name] = zone
        return staying

    @functools.cached_property
    def _usable_zones(self) -> list[str]:
        listed = (
            str(each).strip() for each in self.properties[self.AVAILABILITY_ZONES]
        )
        asked = list(dict.fromkeys(filter(None, listed)))
        known = zones.available(self) if asked else []
        usable = [zone for zone in asked if zone in known]
        if unknown := [zone for zone in asked if zone not in known]:
            events.warn(
                self,
                f'skipping AvailabilityZones that are unknown or unavailable: '
                f'{", ".join(unknown)}. The cloud has: {", ".join(known)}.'
                + ('' if usable else ' Nova will choose.'),
            )
        return usable


def _members(template: Any) -> dict[str, Any]:
    return template.t.get(template.RESOURCES) or {}


def _launch_settings(member: dict[str, Any]) -> dict[str, Any]:
    return {**member.get('Properties', {}), 'Tags': None}


class _KeepsMembersWithTagFailures(nested.ReleasesMembers):
    """An update takes a group's size to be its members that have not failed.

    A tag that drifted, or could not be written, would so shrink the group.
    """

    _uncounted = 0

    def handle_update(self, *args: Any) -> Any:
        self._uncounted = sum(map(failures.is_about_tags, _member_rows(self).values()))
        try:
            return super().handle_update(*args)
        finally:
            self._uncounted = 0

    def _get_new_capacity(self, capacity: int, adjustment: int, *args: Any) -> int:
        if not self.properties[self.DESIRED_CAPACITY]:
            adjustment += self._uncounted
        return super()._get_new_capacity(capacity, adjustment, *args)


class InstanceGroup(_LaunchesInstances, instance_group.InstanceGroup):
    """A fixed number of instances, tagged and spread over zones."""

    properties_schema = _schema(instance_group.InstanceGroup)


class AutoScalingGroup(
    _LaunchesInstances, _KeepsMembersWithTagFailures, aws.AutoScalingGroup
):
    """A scaling group of instances, tagged and spread over zones."""

    metering_keys = REF_KEYS
    properties_schema = _schema(aws.AutoScalingGroup)


class AutoScalingResourceGroup(
    _KeepsMembersWithTagFailures, targets.ReadByIndex, native.AutoScalingResourceGroup
):
    """A scaling group of any resource."""
