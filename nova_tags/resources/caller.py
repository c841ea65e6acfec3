"""Who is asking, and the means to look things up for them."""

import dataclasses

from oslo_context import context as oslo_context

from nova_tags.backends import remote
from nova_tags.store.aliases import AliasStore


@dataclasses.dataclass(frozen=True)
class Caller:
    context: oslo_context.RequestContext
    remote: remote.Remote
    aliases: AliasStore
    # An EC2 caller stays inside its project, even if it is an admin.
    confined: bool = False

    @property
    def project_id(self) -> str:
        return self.context.project_id or ''
