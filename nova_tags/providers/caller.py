"""Who is asking, about which projects, and the means to look things up for them."""

import dataclasses
from collections.abc import Collection

from oslo_context import context as oslo_context

from nova_tags.backends import remote
from nova_tags.model import history, rules
from nova_tags.model.scope import Scope
from nova_tags.store.known_ids import KnownIds


@dataclasses.dataclass(frozen=True)
class Caller:
    context: oslo_context.RequestContext
    remote: remote.Remote
    known_ids: KnownIds
    # Only ``service.access`` widens this past the caller's own project.
    scope: Scope
    _: dataclasses.KW_ONLY
    # The API that it came through, for the history.
    via: str = history.NATIVE
    options: Collection[rules.Option] = ()
    # An EC2 caller stays inside its project, even if it is an admin.
    is_project_only: bool = False
    # Servers that were deleted lately still exist for it.
    include_deleted: bool = False
    # On a shared resource it means the owner's tags, and not its own project's.
    wants_owners_tags: bool = False
    # The names that lookups have come across in this request, by type and UUID.
    names_seen: dict[tuple[str, str], str | None] = dataclasses.field(
        default_factory=dict
    )

    def including_deleted(self) -> 'Caller':
        return dataclasses.replace(self, include_deleted=True)

    def in_own_project(self) -> 'Caller':
        return dataclasses.replace(self, scope=Scope(self.project_id))

    @property
    def project_id(self) -> str:
        return self.context.project_id or ''

    @property
    def is_admin(self) -> bool:
        """Glance and Neutron show an admin the whole cloud, unless asked for less."""
        return 'admin' in map(str.lower, self.context.roles)
