"""Who is asking, and the means to look things up for them."""

import dataclasses
from collections.abc import Callable, Collection

from oslo_context import context as oslo_context

from nova_tags.backends import remote
from nova_tags.model import history, rules
from nova_tags.store.aliases import AliasStore


@dataclasses.dataclass(frozen=True)
class Caller:
    context: oslo_context.RequestContext
    remote: remote.Remote
    aliases: AliasStore
    # Given a type's name and UUIDs, returns those that the project has tags on.
    tagged: Callable[[str, Collection[str]], set[str]]
    # The API that it came through, for the history.
    via: str = dataclasses.field(default=history.NATIVE, kw_only=True)
    options: Collection[rules.Option] = dataclasses.field(default=(), kw_only=True)
    # Given a type's name and stems, returns the UUIDs that were ever tagged by anyone.
    known: Callable[[str, Collection[str]], set[str]] = dataclasses.field(
        default=lambda type_name, stems: set(), kw_only=True
    )
    # An EC2 caller stays inside its project, even if it is an admin.
    confined: bool = False
    # Servers that were deleted lately still exist for it.
    sees_ended: bool = False

    def seeing_ended(self) -> 'Caller':
        return dataclasses.replace(self, sees_ended=True)

    @property
    def project_id(self) -> str:
        return self.context.project_id or ''

    @property
    def sees_everything(self) -> bool:
        """Glance and Neutron show an admin the whole cloud, unless asked for less."""
        return 'admin' in map(str.lower, self.context.roles)
