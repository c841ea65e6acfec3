"""Passes the keys that policies mark ``inherit`` from resources to their children."""

import dataclasses
import functools
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import NamedTuple

from nova_tags.model import (
    compliance,
    history,
    inheritance,
    paging,
    request_budget,
    resource_types,
    rules,
)
from nova_tags.model.inheritance import Derived
from nova_tags.model.policies import Policy, PolicyIndex
from nova_tags.model.records import ResourceKey, Tags
from nova_tags.providers import lookup, registry
from nova_tags.providers.caller import Caller
from nova_tags.service import inventory, sweeps
from nova_tags.service.enforcement import WriteContext, WriteValidator
from nova_tags.service.sweeps import Sweep
from nova_tags.service.writer import Writer
from nova_tags.store import sources
from nova_tags.store.policies import PolicyStore
from nova_tags.store.sources import SourceStore
from nova_tags.store.tags import TagStore


class _Child(NamedTuple):
    name: str | None
    # Those that its policies pass on.
    keys: Collection[str]
    # The tags of each parent, by its id.
    parents: Mapping[str, Tags]
    derived: Mapping[str, Derived]

    def wanted(self, tags: Tags) -> dict[str, Derived | None]:
        """Return what differs from the parents, but for values set by hand."""
        offer = inheritance.offer(self.parents.values(), self.keys)
        wanted: dict[str, Derived | None] = {}
        for key in self.keys:
            derived = self.derived.get(key)
            is_by_hand = key in tags and (not derived or derived.value != tags[key])
            if is_by_hand or key in offer.disputed:
                continue
            if key in offer.tags:
                givers = [uuid for uuid, held in self.parents.items() if key in held]
                source = (
                    derived.parent_id
                    if derived and derived.parent_id in givers
                    else min(givers)
                )
                if key not in tags or derived != Derived(offer.tags[key], source):
                    wanted[key] = Derived(offer.tags[key], source)
            elif key in tags and derived and derived.parent_id in self.parents:
                wanted[key] = None
        return wanted

    def has_moved(self, key: str) -> bool:
        """Tell whether the tag came from a parent that the child no longer has."""
        derived = self.derived.get(key)
        return bool(
            derived and derived.parent_id and derived.parent_id not in self.parents
        )


class Inheritance:
    def __init__(
        self,
        policies: PolicyStore,
        tags: TagStore,
        source_store: SourceStore,
        writer: Writer,
    ) -> None:
        self._policies = policies
        self._tags = tags
        self._sources = source_store
        self._writer = writer

    def inherit(self, admin: Caller, type_name: str, sweep: Sweep) -> None:
        enforced = compliance.enforced(self._policies.read(None))
        children = self._out_of_step(admin, enforced, type_name, sweep.skip)
        for batch in paging.batches(children.items(), sweeps.BATCH_SIZE):
            self._write(admin, dict(batch), sweep)

    def preview(
        self, caller: Caller, draft: Policy
    ) -> list[tuple[ResourceKey, str | None, dict[str, str | None]]]:
        """Return each resource that a draft would change, its name and the changes."""
        found = []
        for type_name in resource_types.children():
            children = self._out_of_step(caller, [draft], type_name, lambda *_: None)
            for resource, tags in self._tags.tags_of(children).items():
                wanted = children[resource].wanted(tags)
                values = {
                    key: new.value if new else None for key, new in wanted.items()
                }
                changes = {
                    key: new for key, new in values.items() if tags.get(key) != new
                }
                if changes:
                    found.append((resource, children[resource].name, changes))
        return found

    def _out_of_step(
        self,
        caller: Caller,
        enforced: Iterable[Policy],
        type_name: str,
        skip: Callable[[ResourceKey, str, str], None],
    ) -> dict[ResourceKey, _Child]:
        policies = [policy for policy in enforced if policy.inherited_keys(type_name)]
        if not policies:
            return {}

        index = PolicyIndex(policies)

        @functools.cache
        def keys_of(project_id: str) -> set[str]:
            binding = (
                policy for policy in index.of(project_id) if policy.binds(project_id)
            )
            return {
                key for policy in binding for key in policy.inherited_keys(type_name)
            }

        every_key = {
            key for policy in policies for key in policy.inherited_keys(type_name)
        }
        parent_type = resource_types.ancestors(type_name)[0]
        project_id = caller.scope.project_id
        listing = registry.BY_TYPE[type_name].list_owned(caller, None, '')
        with_parents = {
            key: resource
            for key, resource in sweeps.owned(
                type_name, request_budget.throttled(listing)
            )
            if resource.parent_ids and keys_of(key.project_id)
        }
        concerned = set(with_parents)
        for key, resource in with_parents.items():
            concerned.update(inventory.parent_keys(key, resource.parent_ids))
        tagged = self._tags.with_keys(project_id, [parent_type, type_name], every_key)
        tags = {key: held for key, held in tagged if key in concerned}
        recorded = self._sources.of_type(sources.DERIVED, type_name, project_id)
        children = {}
        for key, resource in with_parents.items():
            parents = {
                parent.resource_id: tags.get(parent, {})
                for parent in inventory.parent_keys(key, resource.parent_ids)
            }
            document = recorded[key].document if key in recorded else {}
            derived = {name: Derived(*fields) for name, fields in document.items()}
            child = _Child(resource.name, keys_of(key.project_id), parents, derived)
            if child.wanted(tags.get(key, {})):
                children[key] = child
            for disputed in inheritance.offer(parents.values(), child.keys).disputed:
                skip(key, disputed, 'its servers disagree')
        return self._without_orphans(caller, children, tags)

    def _without_orphans(
        self,
        caller: Caller,
        children: Mapping[ResourceKey, _Child],
        tags: Mapping[ResourceKey, Tags],
    ) -> dict[ResourceKey, _Child]:
        """A backup keeps its tags when its volume is deleted, and the tags purged."""
        losing = {
            key: inventory.parent_keys(key, child.parents)
            for key, child in children.items()
            if None in child.wanted(tags.get(key, {})).values()
        }
        alive = lookup.live(
            caller, {parent for parents in losing.values() for parent in parents}
        )
        return {
            key: child
            for key, child in children.items()
            if alive.issuperset(losing.get(key, ()))
        }

    def _write(
        self, admin: Caller, children: Mapping[ResourceKey, _Child], sweep: Sweep
    ) -> None:
        # For each resource, the plan's last run counts.
        skipped: dict[ResourceKey, Mapping[str, object]] = {}

        def plan(
            validator: WriteValidator, resource: ResourceKey, tags: Tags
        ) -> rules.Edit:
            child = children[resource]
            wanted = child.wanted(tags)
            policy_set = validator.policy_sets.of_resource(resource)
            # Or a member could change a protected tag by moving a volume.
            moved = [
                key
                for key in wanted
                if key in tags
                and child.has_moved(key)
                and policy_set.protecting_policy(key)
            ]
            values = {
                key: new.value if new else None
                for key, new in wanted.items()
                if key not in moved
            }
            allowed, refused = validator.split_changes(resource, tags, values)
            why = 'it is protected, and came from another parent'
            skipped[resource] = {**dict.fromkeys(moved, why), **refused}
            derived = {**child.derived, **{key: wanted[key] for key in allowed}}
            validator.note_derived(
                resource, {key: new for key, new in derived.items() if new}
            )
            return rules.Edit.of(allowed)

        names = {resource: child.name for resource, child in children.items()}
        write_context = dataclasses.replace(
            WriteContext.of_job(history.INHERIT, admin.context, names),
            # Only a manager can have changed the parent's.
            may_write_protected=lambda: True,
        )
        if not sweep.dry_run:
            sweep.before_write()
        write = self._writer.preview if sweep.dry_run else self._writer.write
        sweep.note_changes(write(write_context, children, plan).changes)
        for resource, why_by_key in skipped.items():
            for key, why in why_by_key.items():
                sweep.skip(resource, key, why)
