"""AWS::ElasticLoadBalancing::LoadBalancer."""

from typing import Any

from heat.engine import function
from heat.engine.resources.aws.lb import loadbalancer

from heat_plugins.engine import schemas
from heat_plugins.references import arn_attribute

# In the resource's data, followed by a group's UUID: that group's members.
_MEMBERS = 'members:'


class LoadBalancer(arn_attribute.HasArn, loadbalancer.LoadBalancer):
    """A load balancer that groups in other stacks can keep their members in."""

    attributes_schema = schemas.Attributes(
        loadbalancer.LoadBalancer.attributes_schema, arn_attribute.SCHEMA
    )

    # The group on whose behalf the next update lists its Instances.
    updated_by: str | None = None

    def update(self, after: Any, *args: Any, **kwargs: Any) -> Any:
        """Keep those members through updates, which know nothing of them."""
        given = function.resolve(after.properties(self.properties_schema).data)
        listed = given.get(self.INSTANCES) or []
        if self.updated_by:
            earlier = self._members_of_groups()
            self._record_members(self.updated_by, listed)
            with self.frozen_properties():
                listed = [
                    server_id
                    for server_id in self.properties[self.INSTANCES] or []
                    if server_id not in earlier
                ]
        if (members := self._members_of_groups()) or self.updated_by:
            all_members = list(dict.fromkeys(listed + members))
            after = after.freeze(properties={**given, self.INSTANCES: all_members})
        return super().update(after, *args, **kwargs)

    def _record_members(self, group: str, members: list[str]) -> None:
        if members:
            self.data_set(_MEMBERS + group, ' '.join(members))
        else:
            self.data_delete(_MEMBERS + group)

    def _members_of_groups(self) -> list[str]:
        members = []
        for key, ids in sorted(self.data().items()):
            if key.startswith(_MEMBERS):
                members += ids.split()
        return members
