"""Groups whose members another group reads by index."""

from typing import Any

from heat.common import exception
from heat.engine.resources import stack_resource

from heat_plugins.engine import private
from heat_plugins.indexing import holders, members


class ReadByIndex(stack_resource.StackResource):
    """Heat fetches each attribute that a template names, as it is written there.

    For 'resource.%index%.value' that would fail this group, for lack of such a member.
    """

    def get_attribute(self, key: str, *path: Any) -> Any:
        kind, _, rest = key.partition('.')
        member = rest.partition('.')[0]
        if kind == 'resource' and not member.isdecimal() and self._is_indexed(member):
            return None
        return super().get_attribute(key, *path)

    def _is_indexed(self, member: str) -> bool:
        stack = self.stack.defn
        for name in stack.enabled_rsrc_names():
            definition = stack.resource_definition(name)
            try:
                kind = stack.env.registry.get_class_to_instantiate(
                    definition.resource_type, name
                )
            except exception.StackValidationFailed:
                continue
            properties = private.parsed_properties(definition)
            path = holders.group_path(kind, properties, stack)
            if path is not None and any(
                variable in member
                for variable in members.variables(holders.at(properties, path), stack)
            ):
                return True
        return False
