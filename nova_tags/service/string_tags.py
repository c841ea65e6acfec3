"""Makes a server's tags follow a change of its ``key=value`` string tags.

A change that cannot be followed at once waits in this host's spool.
"""

import datetime
from collections.abc import Collection

from nova_tags import policy
from nova_tags.backends import servers
from nova_tags.model import errors, rules, times
from nova_tags.model.history import Origin
from nova_tags.model.records import ResourceKey, Tags
from nova_tags.model.resource_types import INSTANCE
from nova_tags.model.rules import Option
from nova_tags.model.string_tags import StringChange
from nova_tags.providers.caller import Caller
from nova_tags.service.access import Access
from nova_tags.service.bound_projects import BoundProjects
from nova_tags.service.enforcement import WriteContext, WriteValidator
from nova_tags.service.writer import Writer
from nova_tags.spool import Document, Spool
from nova_tags.store.history import HistoryStore
from nova_tags.store.history_search import Query


class StringTags:
    def __init__(
        self,
        access: Access,
        writer: Writer,
        history: HistoryStore,
        spool: Spool,
        bound: BoundProjects,
    ) -> None:
        self._history = history
        self._spool = spool
        self._access = access
        self._writer = writer
        self._bound = bound

    def find_server(self, caller: Caller, uuid: str) -> ResourceKey | None:
        """Return None if there is none, or the caller may not change its tags."""
        owner = dict(servers.live([uuid])).get(uuid)
        if owner == caller.project_id:
            may_write = self._access.allows(caller, policy.WRITE)
        else:
            may_write = self._access.has_privilege(caller, policy.WRITE_ALL_PROJECTS)
        return ResourceKey(owner, INSTANCE.name, uuid) if owner and may_write else None

    def strings_of(self, server: ResourceKey) -> set[str]:
        return servers.string_tags(server.resource_id)

    def follow(
        self,
        caller: Caller,
        resource_key: ResourceKey,
        change: StringChange,
        dry_run: bool,
    ) -> None:
        def plan(
            validator: WriteValidator, resource_key: ResourceKey, tags: Tags
        ) -> rules.Edit:
            removals = validator.allowed_changes(
                resource_key, tags, change.removals(tags)
            )
            return rules.Edit.of({**removals, **change.added})

        write = self._writer.preview if dry_run else self._writer.write
        write(self._access.write_context(caller), [resource_key], plan)

    def must_refuse(
        self,
        caller: Caller,
        resource_key: ResourceKey,
        change: StringChange,
        error: Exception,
    ) -> bool:
        """Only a policy may fail a call that plain Nova would take.

        Removing strings never fails, since Ansible removes those that it did not set.
        """
        if not change.added or Option.KEEP in caller.options:
            return False
        if isinstance(error, errors.Unavailable):
            return self._bound.may_be_bound(resource_key.project_id, INSTANCE.name)
        return isinstance(error, errors.PolicyViolation | errors.ProtectedKey)

    def follow_later(
        self, caller: Caller, resource_key: ResourceKey, before: set[str]
    ) -> bool:
        """Return whether the change from these strings is in the spool."""
        origin = self._access.write_context(caller).origin
        document = {
            'server': resource_key,
            'origin': origin,
            'strings_before': sorted(before),
            'changed_at': times.now().isoformat(),
        }
        return self._spool.add(caller.context.request_id, document)

    def follow_pending(self) -> None:
        if not self._bound.database_is_down:
            self._spool.drain(self._follow_late)

    def _follow_late(self, document: Document) -> None:
        """Go by today's strings, so that several changes can replay in any order."""
        resource_key = ResourceKey(*document['server'])
        before = document['strings_before']
        if not list(servers.live([resource_key.resource_id])):
            return
        change = StringChange.between(before, self.strings_of(resource_key))
        changed_at = datetime.datetime.fromisoformat(document['changed_at'])
        newer_keys = self._keys_written_since(resource_key, changed_at, before)

        def plan(
            validator: WriteValidator, resource_key: ResourceKey, tags: Tags
        ) -> rules.Edit:
            wanted = {**change.removals(tags), **change.added}
            wanted = {key: wanted[key] for key in wanted if key not in newer_keys}
            return rules.Edit.of(validator.allowed_changes(resource_key, tags, wanted))

        write_context = WriteContext.resumed(
            Origin(*document['origin']), resource_key.project_id
        )
        self._writer.write(write_context, [resource_key], plan)

    def _keys_written_since(
        self,
        resource_key: ResourceKey,
        moment: datetime.datetime,
        before: Collection[str],
    ) -> set[str]:
        """A late write of an earlier string, as by a launch, does not count."""
        query = Query(
            resource_key.project_id,
            uuid_prefixes=[resource_key.resource_id],
            since=moment,
        )
        return {
            record.key
            for record in self._history.search(query)
            if f'{record.key}={record.after}' not in before
        }
