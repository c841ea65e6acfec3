"""What tagging adds to groups of any type of member."""

from typing import Any

from heat.common import exception
from heat.engine import attributes
from heat.engine.resources import stack_resource
from heat.objects import stack as stack_objects

from heat_plugins.engine import nesting, private
from heat_plugins.tagging import automatic, declared, foresight, omissions, policies


class TagsAllBelow(omissions.OmitsTags, stack_resource.StackResource):
    """Its tags travel in its hidden template, and so change no member's definition."""

    tags_property = 'ec2_tags'
    properties_schema = {
        tags_property: declared.map_schema('EC2 tags for all that the group holds')
    }

    def validate_template(self) -> Any:
        result = super().validate_template()
        try:
            declared.for_resource(self, declared.known_pairs(self, self.tags_property))
        except exception.StackValidationFailed:
            if not nesting.is_scaling(self.stack):
                raise
        return result

    def _child_parsed_template(self, child_template: Any, child_env: Any) -> Any:
        template = super()._child_parsed_template(child_template, child_env)
        known = declared.known_pairs(self, self.tags_property)
        if known:
            handed = {'type': 'json', 'default': dict(known)}
            template.t.setdefault('parameters', {})[declared.GROUP_TAGS] = handed
        return template


class JudgedWhenEmpty(stack_resource.StackResource):
    """No policy refuses a member that a signal adds, so a new group has to pass now."""

    _is_sampling = False

    def validate_nested_stack(self) -> None:
        super().validate_nested_stack()
        if not foresight.is_wanted(self) or foresight.stored_row(self):
            return
        self._is_sampling = True
        try:
            super().validate_nested_stack()
        except exception.StackValidationFailed as error:
            # Stock Heat takes an empty group whatever is wrong with its member.
            if error.error == policies.ERROR:
                raise
        finally:
            self._is_sampling = False

    def child_template(self) -> Any:
        if self._is_sampling:
            return private.with_one_member(self)
        return super().child_template()


_NAME = attributes.Schema(
    f"The value of its members' tag {automatic.GROUP_NAME}.",
    type=attributes.Schema.STRING,
)


class TellsItsName(stack_resource.StackResource):
    attributes_schema = {'GroupName': _NAME}

    def _resolve_attribute(self, name: str) -> Any:
        return _name(self) if name == 'GroupName' else super()._resolve_attribute(name)


class TellsItsNativeName(stack_resource.StackResource):
    attributes_schema = {'group_name': _NAME}

    def get_attribute(self, key: str, *path: Any) -> Any:
        return _name(self) if key == 'group_name' else super().get_attribute(key, *path)


def _name(group: stack_resource.StackResource) -> str | None:
    members = group.resource_id and stack_objects.Stack.get_by_id(
        group.context, group.resource_id, eager_load=False
    )
    return members.name if members else None
