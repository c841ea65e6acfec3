"""What tagging adds to groups and chains."""

from typing import Any

from heat.common import exception
from heat.engine import attributes
from heat.engine.resources import stack_resource
from heat.engine.resources.aws.autoscaling import autoscaling_group as aws
from heat.objects import stack as stack_objects

from heat_plugins.engine import events, nesting, private, stacks
from heat_plugins.resources import scaling_groups
from heat_plugins.tagging import (
    desired,
    mixin,
    no_value,
    schemas,
    validation,
)
from nova_tags.model import errors, heat, heat_tags, protocol

_NAME_ATTRIBUTE = attributes.Schema(
    f"The value of its members' tag {protocol.GROUP_NAME}.",
    type=attributes.Schema.STRING,
)


class GroupTags(stack_resource.StackResource):
    """The part that all groups share. A chain has no tags property."""

    tags_property: str | None = None

    def __init__(self, name: str, definition: Any, stack: Any) -> None:
        super().__init__(name, no_value.remove(definition, self.tags_property), stack)

    def update(self, after: Any, *args: Any, **kwargs: Any) -> Any:
        after = no_value.remove(after, self.tags_property)
        return super().update(after, *args, **kwargs)

    def known_tags(self) -> heat_tags.Pairs:
        if not self.tags_property:
            return []
        return desired.known_pairs(self, self.tags_property)

    def validate_template(self) -> Any:
        result = super().validate_template()
        with events.log_unless_refusal():
            if nesting.can_refuse(self.stack):
                validation.validate_pairs(self, self.known_tags())
        return result

    def validate_nested_stack(self) -> None:
        super().validate_nested_stack()
        if stacks.is_a(self, nesting.SCALING_GROUP):
            with events.log_unless_refusal():
                self._validate_first_member()

    def _validate_first_member(self) -> None:
        """No policy refuses a member that a signal adds, so check a new group now."""
        if not (nesting.can_refuse(self.stack) and validation.policies_apply(self)):
            return
        if validation.stored_row(self):
            return
        try:
            one_member = self.get_nested_parameters_stack()
            one_member.strict_validate = False
            one_member.validate()
        except exception.StackValidationFailed as error:
            # Stock Heat takes an empty group whatever else is wrong with its member.
            if error.error == errors.PolicyViolation.reason:
                path = [self.stack.t.RESOURCES, self.name]
                raise exception.StackValidationFailed(error, path) from None

    def delete(self) -> mixin.Task:
        # Heat never tells a group's members that the group is retained.
        if mixin.is_retained(self):
            _release_members(self)
        yield from super().delete()


class NativeGroupTags(GroupTags):
    """Its tags travel in its hidden template, and so change no member's definition."""

    tags_property = heat.NATIVE_TAGS
    properties_schema = {tags_property: schemas.GROUP_TAGS}

    def _child_parsed_template(self, child_template: Any, child_env: Any) -> Any:
        template = super()._child_parsed_template(child_template, child_env)
        if known := self.known_tags():
            parameter = {'type': 'json', 'default': dict(known)}
            template.t.setdefault('parameters', {})[desired.GROUP_TAGS] = parameter
        return template


class NativeScalingGroupTags(NativeGroupTags):
    properties_schema = NativeGroupTags.properties_schema
    attributes_schema = {heat.NATIVE_GROUP_NAME: _NAME_ATTRIBUTE}

    def get_attribute(self, key: str, *path: Any) -> Any:
        if key == heat.NATIVE_GROUP_NAME:
            return _group_name(self)
        return super().get_attribute(key, *path)


class InstanceGroupTags(GroupTags, scaling_groups.PlanMembers):
    """A group of instances, which get its tags as their own."""

    tags_property = heat.AWS_TAGS
    properties_schema = {tags_property: schemas.INSTANCE_GROUP_TAGS}
    attributes_schema = {heat.AWS_GROUP_NAME: _NAME_ATTRIBUTE}

    def known_tags(self) -> heat_tags.Pairs:
        return heat_tags.with_metering_keys(super().known_tags(), self._metering_keys)

    def plan_members(self, plan: Any, members: dict[str, Any]) -> None:
        super().plan_members(plan, members)
        plan.ref_keys = self._ref_keys()

    def _resolve_attribute(self, name: str) -> Any:
        if name == heat.AWS_GROUP_NAME:
            return _group_name(self)
        return super()._resolve_attribute(name)

    @property
    def _metering_keys(self) -> tuple[str, ...]:
        if stacks.is_a(self, aws.AutoScalingGroup):
            return heat.METERING_KEYS[heat.AWS_GROUP]
        return heat.METERING_KEYS[heat.INSTANCE_GROUP]

    def _propagated_tags(self) -> list[dict[str, Any]]:
        return [
            {heat.KEY: tag[heat.KEY], heat.VALUE: tag[heat.VALUE]}
            for tag in self.properties.get(self.TAGS) or []
            if tag.get(heat.PROPAGATE_AT_LAUNCH, True)
        ]

    def _ref_keys(self) -> list[str]:
        given = [tag[heat.KEY] for tag in self._propagated_tags()]
        return [key for key in self._metering_keys if key not in given]

    def _tags(self) -> list[dict[str, Any]]:
        ref = self.FnGetRefId()
        added = [{heat.KEY: key, heat.VALUE: ref} for key in self._ref_keys()]
        return self._propagated_tags() + added

    def _create_template(
        self, num_instances: int, num_replace: int = 0, *args: Any, **kwargs: Any
    ) -> Any:
        template = super()._create_template(num_instances, num_replace, *args, **kwargs)
        # Not for a signal, which leaves running members alone. Nor in a batch of a
        # rolling update, which takes every member that changes off the load balancer:
        # a plain resize follows the last batch.
        if self.status == self.IN_PROGRESS and not num_replace:
            tags = private.member_tags(self)
            for member in scaling_groups.members_in(template).values():
                member.setdefault('Properties', {})[self.TAGS] = tags
        return template


def _group_name(group: stack_resource.StackResource) -> str | None:
    members = group.resource_id and stack_objects.Stack.get_by_id(
        group.context, group.resource_id, eager_load=False
    )
    return members.name if members else None


def _release_members(parent: stack_resource.StackResource) -> None:
    members = parent.nested()
    # Adoption data can name any stack.
    if members is None or members.owner_id != parent.stack.id:
        return
    for member in members.values():
        if isinstance(member, mixin.TagsMixin) and member.is_tagged:
            member.tag_sync().release()
        elif stacks.is_a(member, stack_resource.StackResource):
            _release_members(member)
