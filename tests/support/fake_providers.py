"""Resources that exist only in memory, for tests that need no cloud."""

import dataclasses
import uuid

from nova_tags.model import ids
from nova_tags.providers import base
from nova_tags.providers.base import Ownership


@dataclasses.dataclass(frozen=True, eq=False)
class FakeProvider(base.Provider):
    existing: dict = dataclasses.field(default_factory=dict)
    # What usage reports find.
    known_lifetimes: list = dataclasses.field(default_factory=list)

    def add(
        self,
        owner='mine',
        start='',
        shared=False,
        ownership=None,
        name=None,
        creator_id=None,
    ):
        made = str(uuid.UUID(start + uuid.uuid4().hex[len(start) :]))
        to_others = ownership or (Ownership.SHARED if shared else Ownership.FOREIGN)
        self.existing[made] = base.Resource(made, owner, to_others, name, creator_id)
        return made

    def update(self, resource_id, metadata=None, **fields):
        """Change a resource in its own service."""
        if metadata is not None:
            fields['metadata'] = metadata.items()
        changed = {name: tuple(values) for name, values in fields.items()}
        self.existing[resource_id] = self.existing[resource_id]._replace(**changed)

    def find(self, caller, uuid_prefixes):
        wanted = set(uuid_prefixes)
        return [
            resource._replace(ownership=Ownership.OWN)
            if resource.owner == caller.project_id
            else resource
            for resource in self.existing.values()
            if wanted.intersection(ids.prefixes_of(resource.id))
        ]

    def list_resources(self, caller, uuid_prefixes):
        found = self.find(
            caller, self.existing if uuid_prefixes is None else uuid_prefixes
        )
        return [each for each in found if each.ownership is not Ownership.FOREIGN]

    def list_all_projects(self, caller, after):
        return sorted(each for each in self.existing.values() if each.id > after)

    def find_deleted(self, admin, resource_keys):
        return [key for key in resource_keys if key.resource_id not in self.existing]

    def lifetimes(self, caller, start, end):
        known = self.known_lifetimes
        return [each for each in known if caller.scope.includes(each.project_id)], []
