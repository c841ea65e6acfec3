"""What an OS::Heat::Stack resource tells the stack that it creates.

Heat creates that stack through its public API, as a root stack with no owner. The
information travels in the environment, where any user can also write it.
"""

import dataclasses
from collections.abc import Mapping
from typing import Any, Self

KEY = 'nova_tags:parent'


@dataclasses.dataclass(frozen=True)
class RemoteParent:
    stack_id: str
    resource_name: str
    # The tags of the resource's groups and stacks.
    tags: Mapping[str, Any]

    @classmethod
    def of(cls, stack: Any) -> Self | None:
        # Nested stacks inherit the entry, which is not about them.
        if stack.nested_depth:
            return None
        match stack.env.param_defaults.get(KEY):
            case {
                'stack_id': str(stack_id),
                'resource_name': str(resource_name),
                'tags': dict(tags),
            }:
                return cls(stack_id, resource_name, tags)
        return None

    def add_to(self, parameter_defaults: dict[str, Any]) -> None:
        parameter_defaults[KEY] = dataclasses.asdict(self)
