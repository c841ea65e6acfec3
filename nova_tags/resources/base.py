"""What a resource type has to provide."""

import abc
import dataclasses
import enum
from collections.abc import Collection, Iterable
from typing import NamedTuple

from nova_tags.model import ids
from nova_tags.model.records import Holder
from nova_tags.resources.caller import Caller


class Standing(enum.IntEnum):
    """What a resource is to the caller's project. The nearest wins an id."""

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
    standing: Standing
    name: str | None = None

    @property
    def shared(self) -> bool:
        """Another's, on which the caller's project keeps tags of its own."""
        return self.standing not in (Standing.OWN, Standing.FOREIGN)


@dataclasses.dataclass(frozen=True, eq=False)
class ResourceType(abc.ABC):
    name: str
    prefix: str
    # As in the EC2 error codes InvalidInstanceID.NotFound and .Malformed.
    error_code: str
    # Further prefixes of the 8-digit ids that ec2-api gave out.
    old_prefixes: Collection[str] = dataclasses.field(default=(), kw_only=True)

    @abc.abstractmethod
    def find(
        self, caller: Caller, stems: Collection[str], all_projects: bool
    ) -> Iterable[Resource]:
        """Return the live resources whose UUIDs start with one of the stems.

        Those of other projects may be among them, and must be if ``all_projects``.
        """

    @abc.abstractmethod
    def named(
        self, caller: Caller, stems: Collection[str] | None
    ) -> Iterable[Resource]:
        """Return resources with their names: all that are near if stems is None."""

    @abc.abstractmethod
    def gone(self, admin: Caller, holders: Collection[Holder]) -> list[Holder]:
        """Return those whose resources are surely deleted for good, or transferred."""

    def called(self, caller: Caller, names: Collection[str]) -> Iterable[Resource]:
        """Return, of what is near, at least those that have one of the names."""
        return self.named(caller, None)

    def in_order(
        self,
        caller: Caller,
        stems: Collection[str] | None,
        all_projects: bool,
        after: str,
    ) -> Iterable[Resource]:
        """Return, by id and with names, what the project or any project owns."""
        if all_projects and stems is None:
            return (each for each in self.everywhere(caller, after) if each.owner)
        if all_projects and stems is not None:
            found = self.find(caller, stems, all_projects)
        else:
            found = (r for r in self.named(caller, stems) if r.standing is Standing.OWN)
        return sorted(each for each in found if each.owner and each.id > after)

    def everywhere(self, caller: Caller, after: str) -> Iterable[Resource]:
        """Return every project's resources that come after an id, in order."""
        return sorted(each for each in self.named(caller, None) if each.id > after)

    def is_served(self, caller: Caller) -> bool:
        return True

    @property
    def asks(self) -> str | None:
        """The name of the service whose API knows this type, if it takes a call."""
        return None

    @property
    def can_be_shared(self) -> bool:
        return False

    def find_short_ids(
        self, caller: Caller, short_ids: Collection[str]
    ) -> dict[str, list[str]]:
        """Map 8-digit ids to the UUIDs in the caller's project that they may mean."""
        return {}

    def ec2_id(self, resource_uuid: str) -> str:
        return ids.ec2_id(self.prefix, resource_uuid)
