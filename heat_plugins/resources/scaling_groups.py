"""OS::Heat::InstanceGroup and the AWS scaling group: their members' tags and zones."""

import copy
import dataclasses
import functools
from typing import Any

from heat.common import exception, grouputils
from heat.engine import properties, resource
from heat.engine.resources.aws.autoscaling import autoscaling_group as aws
from heat.engine.resources.openstack.heat import instance_group

from heat_plugins.engine import events, nesting, private, stacks
from heat_plugins.launching import zones
from heat_plugins.launching.member_plan import REF_KEYS, MemberPlan
from heat_plugins.tagging import declared, failures, nested, omissions

_STOCK = instance_group.InstanceGroup


class ReportsFailedScaling(resource.Resource):
    def adjust(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().adjust(*args, **kwargs)
        except resource.NoActionRequired:
            raise
        except Exception as error:
            # A signal is answered before it is handled, so nobody else would hear.
            events.warn(self, f'scaling failed: {error}')
            raise


class _Plans(resource.Resource):
    """Puts a plan for the members into each template that it hands down."""

    def plan_for(self, members: dict[str, Any]) -> MemberPlan:
        return MemberPlan()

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
            self.plan_for(_members(template)).put_in(template)


class TagsMembers(omissions.OmitsTags, _Plans, nested.KeepsMembers):
    """A group of instances, which get its tags."""

    properties_schema = {
        _STOCK.TAGS: declared.list_schema(
            **{
                declared.PROPAGATE_AT_LAUNCH: properties.Schema(
                    properties.Schema.BOOLEAN,
                    "Whether the group's members get the tag.",
                    default=True,
                )
            }
        )
    }

    def validate_template(self) -> Any:
        result = super().validate_template()
        known = declared.known_pairs(self, self.TAGS)
        given = {key for key, _ in known if isinstance(key, str)}
        added = [(key, '') for key in self._metering_keys if key not in given]
        try:
            declared.for_resource(self, added + known)
        except exception.StackValidationFailed:
            if not nesting.is_scaling(self.stack):
                raise
        return result

    @property
    def _metering_keys(self) -> tuple[str, ...]:
        return REF_KEYS if stacks.is_a(self, aws.AutoScalingGroup) else REF_KEYS[:1]

    def _own_tags(self) -> list[dict[str, Any]]:
        return [
            {declared.KEY: tag[declared.KEY], declared.VALUE: tag[declared.VALUE]}
            for tag in self.properties.get(self.TAGS) or []
            if tag.get(declared.PROPAGATE_AT_LAUNCH, True)
        ]

    def _ref_keys(self) -> list[str]:
        given = [tag[declared.KEY] for tag in self._own_tags()]
        return [key for key in self._metering_keys if key not in given]

    def _tags(self) -> list[dict[str, Any]]:
        ref = self.FnGetRefId()
        added = [{declared.KEY: key, declared.VALUE: ref} for key in self._ref_keys()]
        return self._own_tags() + added

    def _create_template(
        self, num_instances: int, num_replace: int = 0, *args: Any, **kwargs: Any
    ) -> Any:
        template = super()._create_template(num_instances, num_replace, *args, **kwargs)
        # Not for a signal, which leaves running members alone. Nor in a batch of a
        # rolling update, which takes every member that changes off the load balancer:
        # a plain resize follows the last batch.
        if self.status == self.IN_PROGRESS and not num_replace:
            tags = private.member_tags(self)
            for member in _members(template).values():
                member.setdefault('Properties', {})[self.TAGS] = tags
        return template

    def plan_for(self, members: dict[str, Any]) -> MemberPlan:
        return dataclasses.replace(super().plan_for(members), ref_keys=self._ref_keys())


def _changeable_zones() -> properties.Schema:
    schema = copy.copy(_STOCK.properties_schema[_STOCK.AVAILABILITY_ZONES])
    schema.description = 'The zones over which to spread new members.'
    schema.update_allowed = True
    return schema


class SpreadsMembers(_Plans):
    """A group of instances, spread over zones."""

    properties_schema = {_STOCK.AVAILABILITY_ZONES: _changeable_zones()}
    # Not in a rolling update, which counts on the oldest members being the ones to go.
    _is_resizing = False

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

    def _keep_zones_even(self, template: Any) -> None:
        """Choose again which members stay. Heat lets the failed go, then the oldest."""
        rows = {row.name: row for row in nesting.rows(self.context, self.resource_id)}
        size = len(_members(template))
        sound = {name for name, row in rows.items() if row.status != self.FAILED}
        if len(sound) <= size or not self._usable_zones:
            return
        planned = MemberPlan.of(self._old_template()).zones
        members = dict(grouputils.get_member_definitions(self))
        placed = {
            name: planned.get(name)
            or zones.of_server(self, rows[name].physical_resource_id)
            for name in members
        }
        staying = zones.thin_out(placed, size, self._usable_zones)
        if len(staying) == size and set(staying) != _members(template).keys():
            template.remove_all_resources()
            for name in staying:
                template.add_resource(members[name], name)
            for output in private.member_outputs(self, template):
                template.add_output(output)

    def _old_template(self) -> Any:
        return grouputils.GroupInspector.from_parent_resource(self).template()

    def plan_for(self, members: dict[str, Any]) -> MemberPlan:
        placed = zones.spread(members, self._staying(members), self._usable_zones)
        return dataclasses.replace(super().plan_for(members), zones=placed)

    def _staying(self, members: dict[str, Any]) -> dict[str, str]:
        """Return the zones of the members that keep their place."""
        if self.resource_id is None or not self._usable_zones:
            return {}
        old_template = self._old_template()
        old_members, planned = _members(old_template), MemberPlan.of(old_template).zones
        staying = {}
        rows = {row.name: row for row in nesting.rows(self.context, self.resource_id)}
        for name, row in rows.items():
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
        known = zones.available(self) if asked else None
        if known is None:
            return []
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
