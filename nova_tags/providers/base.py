"""What the provider of a resource type has to do."""

import abc
import dataclasses
import enum
from collections.abc import Collection, Iterable
from typing import ClassVar, NamedTuple

from nova_tags.model import paging, patterns, resource_types
from nova_tags.model.ledger import Period
from nova_tags.model.records import ResourceKey
from nova_tags.providers.caller import Caller


class Ownership(enum.IntEnum):
    """What a resource is to the caller's project. The first one wins an id."""

    OWN = enum.auto()
    # Open to all projects, which takes an admin.
    PUBLIC = enum.auto()
    SHARED = enum.auto()
    # Shared without the project's consent, under a UUID that its owner could choose.
    OFFERED = enum.auto()
    FOREIGN = enum.auto()


class Resource(NamedTuple):
    id: str
    owner: str | None
    ownership: Ownership
    name: str | None = None
    # The user who created it, if its service knows.
    creator_id: str | None = None
    # The resources, of its type's parent, that it inherits tags from.
    parent_ids: tuple[str, ...] = ()
    # OpenStack's own tags. Only ``list_with_strings`` is sure to give them.
    strings: tuple[str, ...] = ()
    metadata: tuple[tuple[str, str], ...] = ()

    @property
    def shared(self) -> bool:
        """Another's, on which the caller's project keeps tags of its own."""
        return self.ownership not in (Ownership.OWN, Ownership.FOREIGN)


@dataclasses.dataclass(frozen=True, eq=False)
class Provider(abc.ABC):
    """A project's list holds what the project owns, and what is shared with it."""

    # Of its type in ``model.resource_types``.
    name: str

    # Whether the resources that ``find`` returns have their names.
    finds_names: ClassVar[bool] = True

    @abc.abstractmethod
    def find(
        self, caller: Caller, uuid_prefixes: Collection[str]
    ) -> Iterable[Resource]:
        """Return the live resources in the caller's scope whose UUIDs start so.

        Resources outside the scope may be among them.
        """

    @abc.abstractmethod
    def list_resources(
        self, caller: Caller, uuid_prefixes: Collection[str] | None
    ) -> Iterable[Resource]:
        """Return resources with their names; for None, the project's whole list."""

    @abc.abstractmethod
    def list_all_projects(self, caller: Caller, after: str) -> Iterable[Resource]:
        """Return every project's resources that come after an id, in order."""

    @abc.abstractmethod
    def find_deleted(
        self, admin: Caller, resource_keys: Collection[ResourceKey]
    ) -> list[ResourceKey]:
        """Return those whose resources are surely deleted for good, or transferred."""

    def find_recorded(
        self, caller: Caller, resource_keys: Collection[ResourceKey]
    ) -> Iterable[Resource]:
        """Like ``find``, but may miss one that is no longer its recorded project's."""
        return self.find(caller, {key.resource_id for key in resource_keys})

    def find_unlisted(
        self, caller: Caller, uuid_prefixes: Collection[str]
    ) -> list[Resource]:
        """Return those of ``find`` that no list holds."""
        return []

    def find_by_name(
        self, caller: Caller, names: Collection[str]
    ) -> Iterable[Resource]:
        """Return, of the project's list, at least those that have one of the names."""
        return self.list_resources(caller, None)

    def find_names(
        self, caller: Caller, uuids: Collection[str]
    ) -> dict[str, str | None]:
        return {resource.id: resource.name for resource in self.find(caller, uuids)}

    def list_owned(
        self,
        caller: Caller,
        uuid_prefixes: Collection[str] | None,
        after: str,
        needed: int = paging.MAX_PAGE_SIZE,
    ) -> Iterable[Resource]:
        """Return, by id and with names, what the projects in the caller's scope own.

        The caller may stop after ``needed``.
        """
        if not caller.scope.is_all_projects:
            found = self.list_resources(caller, uuid_prefixes)
        elif uuid_prefixes is not None:
            found = self.find(caller, uuid_prefixes)
        else:
            found = self.list_all_projects(caller, after)
            return (resource for resource in found if resource.owner)
        return sorted(
            resource
            for resource in found
            if resource.owner and caller.scope.includes(resource.owner)
            if resource.id > after
        )

    def list_with_strings(
        self, admin: Caller, metadata_keys: patterns.AnyOf
    ) -> Iterable[Resource]:
        """Return every project's resources, with their strings and their metadata.

        Metadata may be left out, but for these keys.
        """
        return self.list_all_projects(admin, '')

    def list_sizes(self, admin: Caller) -> Iterable[Period]:
        """Return every project's resources as they are now, each from its creation.

        Only a type that has a meter needs this. Servers are read from Nova's records.
        """
        raise NotImplementedError(f'The type {self.name} cannot be metered')

    def find_short_ids(
        self, caller: Caller, short_ids: Collection[str]
    ) -> dict[str, list[str]]:
        """Map 8-digit ids to the UUIDs in the caller's project that they may mean."""
        return {}

    def is_served(self, caller: Caller) -> bool:
        return True

    def require_known_region(self, caller: Caller) -> None:
        """Raise if a "not found" could be another region's."""
        return None

    @property
    def service_name(self) -> str | None:
        """The name of the service whose API knows this type, if it takes a call."""
        return None

    @property
    def can_be_shared(self) -> bool:
        return False

    @property
    def type(self) -> resource_types.ResourceType:
        return resource_types.TYPES[self.name]

    def ec2_id(self, resource_uuid: str) -> str:
        return self.type.ec2_id(resource_uuid)
