"""What jobs need across all projects. Nothing here authorises a caller."""

from collections.abc import Collection, Iterator, Mapping

from oslo_context import context as oslo_context

from nova_tags.backends import nova, server_queries, services
from nova_tags.model import patterns, resource_types
from nova_tags.model.records import ResourceKey, Tags
from nova_tags.model.regions import RegionMark
from nova_tags.providers import registry
from nova_tags.providers.caller import Caller
from nova_tags.store.guest_access import GuestAccessStore
from nova_tags.store.known_ids import KnownIds
from nova_tags.store.resources import ResourceStore
from nova_tags.store.sources import SourceStore


class OperatorService:
    def __init__(
        self,
        resources: ResourceStore,
        guests: GuestAccessStore,
        known_ids: KnownIds,
        source_store: SourceStore,
    ) -> None:
        self._sources = source_store
        self._resources = resources
        self._guests = guests
        self._known_ids = known_ids

    def context(self) -> oslo_context.RequestContext:
        """Return a new request's context, which names no user."""
        return nova.admin_context()

    def recorded_resources(
        self, batch_size: int
    ) -> Iterator[dict[ResourceKey, RegionMark]]:
        """Yield, in batches, all that was ever written to and not forgotten."""
        return self._resources.batches(batch_size)

    def mark_as_own_region(self, resource_keys: Collection[ResourceKey]) -> None:
        self._resources.mark(resource_keys)

    def forget(self, resource_keys: Collection[ResourceKey]) -> None:
        """Remove the last rows of resources whose tags are purged."""
        self._guests.remove(resource_keys)
        self._sources.remove(resource_keys)
        self._resources.remove(resource_keys)

    def aliases(self, ec2_ids: Collection[str]) -> dict[str, str]:
        return self._known_ids.aliases(ec2_ids)

    def add_aliases(self, aliases: Mapping[str, str]) -> None:
        self._known_ids.add_aliases(aliases)

    def cell_uuids(self) -> list[str]:
        return nova.cell_uuids()

    def require_known_region(self, admin: Caller) -> None:
        for provider in registry.BY_TYPE.values():
            provider.require_known_region(admin)

    def is_served(self, admin: Caller, type_name: str) -> bool:
        return registry.BY_TYPE[type_name].is_served(admin)

    def project_exists(self, admin: Caller, project_id: str) -> bool:
        path = f'/projects/{project_id}'
        return admin.remote.probe(services.KEYSTONE, path) is not None

    def find_deleted(
        self, admin: Caller, type_name: str, resource_keys: Collection[ResourceKey]
    ) -> list[ResourceKey]:
        return registry.BY_TYPE[type_name].find_deleted(admin, resource_keys)

    def server_names(self, project_id: str | None) -> dict[ResourceKey, str]:
        return {
            _server_key(owner, uuid): name
            for owner, uuid, name in server_queries.all_names(project_id)
        }

    def server_metadata(
        self, project_id: str | None, keys: patterns.AnyOf
    ) -> dict[ResourceKey, Tags]:
        found: dict[ResourceKey, Tags] = {}
        for owner, uuid, key, value in server_queries.metadata(project_id, keys):
            found.setdefault(_server_key(owner, uuid), {})[key] = value or ''
        return found


def _server_key(project_id: str, uuid: str) -> ResourceKey:
    return ResourceKey(project_id, resource_types.INSTANCE.name, uuid)
