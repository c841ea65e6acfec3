"""Resources that exist only in memory, for tests that need no cloud."""

import dataclasses
import uuid

from nova_tags.model import ids, ledger
from nova_tags.model.records import ResourceKey
from nova_tags.providers import base
from nova_tags.providers.base import Ownership


@dataclasses.dataclass(frozen=True, eq=False)
class FakeProvider(base.Provider):
    existing: dict = dataclasses.field(default_factory=dict)
    # By id: when it was created, and its size now. The job "meter" sees only these.
    sizes: dict = dataclasses.field(default_factory=dict)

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

    def list_owned(self, caller, uuid_prefixes, after, needed=None):
        if uuid_prefixes is not None or caller.scope.is_all_projects:
            return super().list_owned(caller, uuid_prefixes, after)
        listed = self.list_all_projects(caller, after)
        return [each for each in listed if each.owner == caller.scope.project_id]

    def list_all_projects(self, caller, after):
        return sorted(each for each in self.existing.values() if each.id > after)

    def find_deleted(self, admin, resource_keys):
        def is_kept(key):
            found = self.existing.get(key.resource_id)
            return found and (found.owner == key.project_id or found.shared)

        return [key for key in resource_keys if not is_kept(key)]

    def list_sizes(self, admin):
        for resource_id, (created_at, size) in self.sizes.items():
            if resource := self.existing.get(resource_id):
                key = ResourceKey(resource.owner, self.name, resource_id)
                yield ledger.Period(key, created_at, ledger.OPEN, size, resource.name)
