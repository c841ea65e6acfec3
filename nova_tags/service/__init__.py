"""One module for each job. The endpoints and commands only translate."""

import dataclasses

from keystoneauth1 import identity, session
from oslo_config import cfg
from oslo_context import context as oslo_context

from nova_tags.backends import remote
from nova_tags.resources.caller import Caller
from nova_tags.service.access import Access
from nova_tags.service.inventory import Inventory
from nova_tags.service.tags import TagService
from nova_tags.service.writer import Writer
from nova_tags.store.aliases import AliasStore


@dataclasses.dataclass(frozen=True)
class Service:
    """All that an endpoint or a command is given to work with."""

    conf: cfg.ConfigOpts
    http: session.Session
    aliases: AliasStore
    access: Access
    writer: Writer
    tags: TagService
    inventory: Inventory

    def caller(
        self,
        context: oslo_context.RequestContext,
        auth: identity.BaseIdentityPlugin,
        confined: bool = False,
    ) -> Caller:
        services = remote.Remote(self.conf, self.http, auth, context.global_id)
        return Caller(context, services, self.aliases, confined)
