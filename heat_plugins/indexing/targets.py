"""Groups whose members another group reads by index."""

from typing import Any

from heat.engine.resources import stack_resource

from heat_plugins.engine import private
from heat_plugins.indexing import levels


class ReadByIndex(stack_resource.StackResource):
    """Heat fetches each attribute that a template names, as it is written there.

    For 'resource.%index%.value' that would fail this group, for lack of such a member.
    """

    def get_attribute(self, key: str, *path: Any) -> Any:
        prefix, _, rest = key.partition('.')
        member = rest.partition('.')[0]
        if prefix == 'resource' and not member.isdecimal() and self._is_indexed(member):
            return None
        return super().get_attribute(key, *path)

    def _is_indexed(self, member: str) -> bool:
        stack = self.stack.defn
        for name in stack.enabled_rsrc_names():
            definition = stack.resource_definition(name)
            resource_class = levels.class_of(definition.resource_type, stack, name)
            found = levels.find(
                resource_class, private.parsed_properties(definition), stack
            )
            if any(variable in member for variable in levels.variables_of(found)):
                return True
        return False
