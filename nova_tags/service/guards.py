"""Refuses to delete or stop what an enforced policy guards. Every route asks here."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from nova_tags.backends import server_states
from nova_tags.model import compliance, errors, guards, resource_types
from nova_tags.model.policies import Policy, PolicyIndex
from nova_tags.model.records import ResourceKey, Tags
from nova_tags.model.rules import Option
from nova_tags.providers.caller import Caller
from nova_tags.service.access import Access
from nova_tags.service.bound_projects import BoundProjects
from nova_tags.store.policies import PolicyStore
from nova_tags.store.tags import TagStore

_SERVER, _VOLUME = resource_types.INSTANCE.name, 'volume'


class Refusal(NamedTuple):
    # What was to be deleted or stopped. The guard may be on one of its volumes.
    resource: ResourceKey
    policy: Policy
    message: str


class Guards:
    def __init__(
        self,
        access: Access,
        policies: PolicyStore,
        tags: TagStore,
        bound: BoundProjects,
    ) -> None:
        self._access = access
        self._policies = policies
        self._tags = tags
        self._bound = bound

    def check_server(
        self, caller: Caller, uuid: str, action: str, is_rebuild: bool = False
    ) -> None:
        """For Nova's own routes, on which an admin reaches every project's servers."""
        project_id: str | None = caller.project_id
        if caller.context.is_admin and not self._bound.is_surely_unguarded(None):
            project_id = server_states.owner(uuid)
        if project_id:
            self.check(
                caller, action, [ResourceKey(project_id, _SERVER, uuid)], is_rebuild
            )

    def check_volume(self, caller: Caller, type_name: str, uuid: str) -> None:
        """For Nova's old proxies to Cinder, which an admin can use on any project."""
        if self._bound.is_surely_unguarded(None):
            return
        guards.require_plain_id(type_name, uuid)
        owners = [caller.project_id]
        if caller.context.is_admin:
            owners = [
                key.project_id
                for key in caller.known_ids.ever_tagged(type_name, [uuid])
            ]
        self.check(
            caller,
            guards.DELETE,
            [ResourceKey(owner, type_name, uuid) for owner in owners],
        )

    def check(
        self,
        caller: Caller,
        action: str,
        resources: Collection[ResourceKey],
        is_rebuild: bool = False,
    ) -> None:
        """Raise the first refusal."""
        for refusal in self.refusals(caller, action, resources, is_rebuild):
            raise errors.Guarded(refusal.message)

    def check_for_aws(
        self, caller: Caller, action: str, resources: Collection[ResourceKey]
    ) -> None:
        for refusal in self.refusals(caller, action, resources):
            raise errors.Refused('OperationNotPermitted', refusal.message)

    def may_be_guarded(self, project_id: str) -> bool:
        return not self._bound.is_surely_unguarded(project_id)

    def refusals(
        self,
        caller: Caller,
        action: str,
        resources: Collection[ResourceKey],
        is_rebuild: bool = False,
    ) -> list[Refusal]:
        owners = {resource.project_id for resource in resources}
        if owners - {caller.project_id} and not caller.context.is_admin:
            raise errors.Forbidden(
                "Only an admin can ask about other projects' guards."
            )
        owners = set(filter(self.may_be_guarded, owners))
        if not owners or self._is_for_scaling_group(caller):
            return []
        try:
            policies = compliance.enforced(self._policies.read(owners))
            return self.find(
                policies, action, resources, caller.context.roles, is_rebuild
            )
        except errors.Unavailable as error:
            if any(map(self._bound.may_be_guarded, owners)):
                raise errors.GuardsUnavailable(
                    "The check of this project's guards"
                ) from error
            return []

    def find(
        self,
        policies: Iterable[Policy],
        action: str,
        resources: Collection[ResourceKey],
        roles: Collection[str] = (),
        is_rebuild: bool = False,
    ) -> list[Refusal]:
        """Return a refusal for each guard in the way of a user with these roles."""
        index = PolicyIndex(
            policy
            for policy in policies
            if any(action in guard.deny for guard in policy.guards)
        )
        resources = [
            resource for resource in resources if index.of(resource.project_id)
        ]
        if not resources:
            return []
        lost: Mapping[ResourceKey, ResourceKey] = {}
        if action == guards.DELETE and any(
            policy.covers(_VOLUME) for policy in index.all
        ):
            lost = _volumes_lost_with(resources, is_rebuild)
        tags = self._tags.tags_of([*resources, *lost])
        found = [
            Refusal(resource, policy, message)
            for resource in resources
            for policy, message in _objections(
                index, action, resource, tags[resource], roles
            )
        ]
        return found + [
            Refusal(
                server, policy, f'The server would take a volume with it. {message}'
            )
            for volume, server in lost.items()
            for policy, message in _objections(
                index, action, volume, tags[volume], roles
            )
        ]

    def _is_for_scaling_group(self, caller: Caller) -> bool:
        """Heat asks for that, with its service token."""
        if Option.REPORT not in caller.options:
            return False
        return Option.REPORT in self._access.write_context(caller).options


def _objections(
    policies: PolicyIndex,
    action: str,
    resource: ResourceKey,
    tags: Tags,
    roles: Collection[str],
) -> Iterator[tuple[Policy, str]]:
    if resource.resource_type not in resource_types.guardable():
        return
    for policy in policies.of(resource.project_id):
        if policy.binds(resource.project_id) and policy.covers(resource.resource_type):
            for guard in policy.guards:
                if guard.refuses(action, tags, roles):
                    subject = resource_types.describe(*resource.position, None)
                    cause = guard.explain(action, subject, tags)
                    yield policy, f'The tag policy {errors.quoted(policy.name)} {cause}'


def _volumes_lost_with(
    resources: Iterable[ResourceKey], is_rebuild: bool
) -> Mapping[ResourceKey, ResourceKey]:
    """Map each volume that would be deleted or overwritten to its server."""
    servers = {
        key.resource_id: key for key in resources if key.resource_type == _SERVER
    }
    lost = {}
    for device in server_states.volumes(servers):
        is_root = device.boot_index == 0
        is_lost = is_root if is_rebuild else device.delete_on_termination
        if is_lost:
            server = servers[device.instance_uuid]
            lost[ResourceKey(server.project_id, _VOLUME, device.volume_id)] = server
    return lost
