"""Tags from the metadata of Cinder's resources, for the filter in Cinder.

Nothing here calls Cinder, whose thread is waiting for the answer. So a caller can
write tags for an id that does not exist. Those are never listed, and are purged.
"""

import dataclasses
from collections.abc import Mapping
from typing import NamedTuple

from nova_tags import policy
from nova_tags.model import (
    errors,
    history,
    ids,
    inheritance,
    resource_types,
    rules,
    string_tags,
)
from nova_tags.model.inheritance import Derived
from nova_tags.model.policies import Policy
from nova_tags.model.records import ResourceKey, Tags
from nova_tags.model.string_tags import StringChange
from nova_tags.providers.caller import Caller
from nova_tags.service import bound_projects
from nova_tags.service.access import Access
from nova_tags.service.enforcement import WriteContext, WriteValidator
from nova_tags.service.inventory import parent_keys
from nova_tags.service.writer import Writer
from nova_tags.store.policies import PolicyStore
from nova_tags.store.tags import TagStore


class NewResource(NamedTuple):
    resource_type: str
    metadata: Mapping[str, str]
    # Those that are asked for outright.
    tags: Mapping[str, str]
    parent_id: str | None = None


class Admission(NamedTuple):
    # None if that cannot be told while the tag database is down.
    has_tags: bool | None
    # The resource must not be left without its tags.
    is_bound: bool


class MetadataTags:
    def __init__(
        self,
        access: Access,
        policies: PolicyStore,
        tags: TagStore,
        writer: Writer,
        bound: bound_projects.BoundProjects,
    ) -> None:
        self._access = access
        self._policies = policies
        self._tags = tags
        self._writer = writer
        self._bound = bound

    def admit(self, caller: Caller, new: NewResource) -> Admission:
        """Raise if the resource must not be created."""
        project_id, type_name = caller.project_id, _checked(new.resource_type)
        write_context = self._write_context(caller)
        write_context.check(rules.Edit(_asked(new, set())))
        is_bound = None
        try:
            policies = self._policies.read([project_id])
            is_bound = bound_projects.binds(policies, project_id, type_name)
            tags, _ = self._first_tags(caller, new, policies)
            if tags and is_bound:
                self._writer.probe(write_context, project_id, type_name, tags)
        except errors.Unavailable:
            if is_bound or (
                is_bound is None and self._bound.may_be_bound(project_id, type_name)
            ):
                raise
            return Admission(has_tags=None, is_bound=False)
        return Admission(bool(tags), is_bound)

    def tag_new(
        self, caller: Caller, new: NewResource, uuid: str, name: str | None
    ) -> None:
        """Write the tags, or raise if a policy that has come since refuses them."""
        resource = _resource_key(caller.project_id, new.resource_type, uuid)
        tags, derived = self._first_tags(
            caller, new, self._policies.read([caller.project_id])
        )

        def plan(
            validator: WriteValidator, _: ResourceKey, current: Tags
        ) -> rules.Edit:
            # A write that comes late leaves alone what was set meanwhile.
            missing = {key: tags[key] for key in tags if key not in current}
            if noted := {key: derived[key] for key in missing if key in derived}:
                validator.note_derived(resource, noted)
            return rules.Edit(missing)

        write_context = self._write_context(caller).for_creation({resource: name})
        self._writer.write(write_context, [resource], plan)

    def follow(
        self,
        caller: Caller,
        resource: ResourceKey,
        name: str | None,
        before: Mapping[str, str],
        after: Mapping[str, str],
        dry_run: bool,
    ) -> list[str]:
        """Make a change of metadata to the tags too. Return warnings."""
        resource = _resource_key(*resource)
        if resource.project_id == caller.project_id:
            may_write = self._access.allows(caller, policy.WRITE)
        else:
            may_write = self._access.has_privilege(caller, policy.WRITE_ALL_PROJECTS)
        if not may_write:
            return []
        listed = listed_keys(self._policies.read([resource.project_id]), resource)
        old, new = (
            string_tags.as_values(
                string_tags.from_metadata(metadata, listed.__contains__)
            )
            for metadata in (before, after)
        )
        change = StringChange.between_values(old, new)

        def plan(validator: WriteValidator, _: ResourceKey, tags: Tags) -> rules.Edit:
            removals = validator.allowed_changes(resource, tags, change.removals(tags))
            return rules.Edit.of({**removals, **change.added})

        if not change.is_empty:
            write_context = dataclasses.replace(
                self._write_context(caller), find_names=lambda _: {resource: name}
            )
            write = self._writer.preview if dry_run else self._writer.write
            write(write_context, [resource], plan)
        return change.warnings

    def _first_tags(
        self, caller: Caller, new: NewResource, policies: list[Policy]
    ) -> tuple[Tags, dict[str, Derived]]:
        """Return a new resource's tags, and those of them that nobody asked for."""
        unnamed = ResourceKey(caller.project_id, new.resource_type, '')
        asked = _asked(new, listed_keys(policies, unnamed))
        if asked:
            self._access.require(caller, policy.WRITE)
        validator = self._writer.validator_for(self._write_context(caller), policies)
        keys = validator.policy_sets.of_resource(unnamed).inherited_keys
        inherited = {}
        if keys and new.parent_id:
            parents = self._tags.tags_of(parent_keys(unnamed, [new.parent_id]))
            offered = inheritance.offer(parents.values(), keys - asked.keys()).tags
            inherited = {
                key: value
                for key, value in validator.allowed_changes(
                    unnamed, asked, offered
                ).items()
                if value is not None
            }
        tags = validator.validate_new(
            caller.project_id, new.resource_type, inherited | asked
        )
        derived = {
            key: Derived(value, new.parent_id if key in inherited else None)
            for key, value in tags.items()
            if asked.get(key) != value
        }
        return tags, derived

    def _write_context(self, caller: Caller) -> WriteContext:
        return dataclasses.replace(
            self._access.write_context(caller),
            via=history.CINDER,
            find_names=lambda _: {},
        )


def listed_keys(policies: list[Policy], resource: ResourceKey) -> set[str]:
    """Return the keys of metadata that are tags without a prefix."""
    return {
        key
        for listing in policies
        if listing.binds(resource.project_id) and listing.covers(resource.resource_type)
        for key in listing.keys
    }


def _asked(new: NewResource, listed: set[str]) -> Tags:
    return {**string_tags.from_metadata(new.metadata, listed.__contains__), **new.tags}


def _checked(type_name: str) -> str:
    if type_name not in resource_types.created_in(resource_types.CINDER):
        raise errors.InvalidInput(f"{errors.quoted(type_name)} is no type of Cinder's")
    return type_name


def _resource_key(project_id: str, type_name: str, uuid: str) -> ResourceKey:
    parsed = ids.parse(uuid)
    if not parsed or parsed.prefix or not parsed.uuid_prefix:
        raise errors.MalformedId([uuid])
    return ResourceKey(project_id, _checked(type_name), parsed.uuid_prefix)
