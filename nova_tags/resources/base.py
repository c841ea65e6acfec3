"""What a resource type has to provide."""

import abc
import dataclasses
from collections.abc import Collection, Iterable
from typing import NamedTuple

from nova_tags.model import ids
from nova_tags.resources.caller import Caller


class Resource(NamedTuple):
    id: str
    owner: str | None
    # Shared with the caller's project, which then keeps tags of its own on it.
    shared: bool = False
    name: str | None = None


@dataclasses.dataclass(frozen=True, eq=False)
class ResourceType(abc.ABC):
    name: str
    prefix: str
    # As in the EC2 error codes InvalidInstanceID.NotFound and .Malformed.
    error_code: str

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
        """Return what the caller sees, with names: all of it if ``stems`` is None."""

    @abc.abstractmethod
    def owners(self, admin: Caller, uuids: Collection[str]) -> dict[str, str | None]:
        """Map UUIDs to their owners, leaving out only what is surely gone for good."""

    def is_served(self, caller: Caller) -> bool:
        return True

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
