"""The tags of a new snapshot. Those that it copies from its volume never refuse it."""

import dataclasses
from typing import NamedTuple

from nova_tags import policy
from nova_tags.model import compliance, inheritance, rules
from nova_tags.model.inheritance import Derived
from nova_tags.model.records import ResourceKey, Tags
from nova_tags.model.rules import Option
from nova_tags.providers.caller import Caller
from nova_tags.providers.cinder import SNAPSHOT, VOLUME
from nova_tags.service.access import Access
from nova_tags.service.enforcement import WriteContext, WriteValidator
from nova_tags.service.tags import TagService
from nova_tags.service.writer import Writer


class Admitted(NamedTuple):
    tags: Tags
    # The volume's tags, or None if the request copies none of them.
    source: Tags | None
    # Those of the tags that a policy requires.
    required: Tags
    derived: dict[str, Derived]


class SnapshotTags:
    def __init__(self, access: Access, tags: TagService, writer: Writer) -> None:
        self._access = access
        self._tags = tags
        self._writer = writer

    def admit(
        self, caller: Caller, volume_id: str, given: Tags, copies_all: bool
    ) -> Admitted:
        """Return the snapshot's tags, defaults included, or raise."""
        volume_tags = self._tags.tags_of(caller, VOLUME.name, [volume_id])[volume_id]
        source = {
            key: value
            for key, value in volume_tags.items()
            if not rules.is_reserved(key)
        }
        tags = dict(given)
        if copies_all:
            room = max(rules.MAX_USER_TAGS - len(given), 0)
            keys = sorted(source.keys() - given.keys())[:room]
            tags = {key: source[key] for key in keys} | tags
        if tags:
            self._access.require(caller, policy.WRITE)
        validator = self._writer.validator(
            self._write_context(caller), [caller.project_id]
        )
        policy_set = validator.policy_sets.of(caller.project_id, SNAPSHOT.name)
        inherited = inheritance.offer([source], policy_set.inherited_keys).tags
        tags = validator.validate_new(
            caller.project_id, SNAPSHOT.name, inherited | tags
        )
        # Cloud Custodian and Ansible copy tags by naming them in the request.
        is_copy = copies_all or bool(inherited or given.items() & source.items())
        derived = {
            key: Derived(value, volume_id if key in inherited else None)
            for key, value in tags.items()
            if key not in given
            and (key in inherited or not (copies_all and key in source))
        }
        admitted = Admitted(
            tags, source if is_copy else None, policy_set.required(tags), derived
        )
        _refuse_own_violations(validator, caller.project_id, admitted)
        return admitted

    def write(self, caller: Caller, snapshot_id: str, admitted: Admitted) -> None:
        def plan(
            validator: WriteValidator, resource_key: ResourceKey, current: Tags
        ) -> rules.Edit:
            _refuse_own_violations(validator, resource_key.project_id, admitted)
            validator.note_derived(resource_key, admitted.derived)
            return rules.Edit(admitted.tags)

        resource_key = ResourceKey(caller.project_id, SNAPSHOT.name, snapshot_id)
        self._writer.write(self._write_context(caller), [resource_key], plan)

    def _write_context(self, caller: Caller) -> WriteContext:
        """This class decides which violations refuse a snapshot."""
        write_context = self._access.write_context(caller).for_creation({})
        return dataclasses.replace(write_context, options=[Option.REPORT])


def _refuse_own_violations(
    validator: WriteValidator, project_id: str, admitted: Admitted
) -> None:
    """What is just as wrong on the volume is left for compliance to report."""
    policy_set = validator.policy_sets.of(project_id, SNAPSHOT.name)
    inherited = (
        [] if admitted.source is None else policy_set.violations(admitted.source)
    )
    own = [
        violation
        for violation in policy_set.violations(admitted.tags)
        if violation not in inherited
    ]
    compliance.refuse(own, 'the new snapshot')
