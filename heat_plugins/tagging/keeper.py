"""Brings one resource's tags into line, touching only the keys that are Heat's."""

from collections.abc import Collection

from heat.engine import resource

from heat_plugins.engine import events
from heat_plugins.tagging import api, automatic, policies, record
from heat_plugins.tagging.declared import Tags
from nova_tags import client
from nova_tags.model import errors, rules
from nova_tags.model.rules import Option


class Keeper:
    """Methods that call the tag API raise its client's errors.

    Given an id, it keeps the tags of a resource that was made on the subject's behalf.
    """

    def __init__(
        self,
        subject: resource.Resource,
        resource_type: str,
        other_id: str | None = None,
    ) -> None:
        self._subject = subject
        self._type = resource_type
        self._api = api.ResourceTags(subject, resource_type, other_id)
        suffix = f':{other_id}' if other_id else ''
        self._sure_record = record.TAGS + suffix
        self._unsure_record = record.UNSURE + suffix
        self._label = f'on the {resource_type} {other_id}, ' if other_id else ''

    @property
    def written(self) -> record.Fingerprints:
        return record.read(self._subject, self._sure_record) or {}

    @property
    def _unsure(self) -> record.Fingerprints | None:
        return record.read(self._subject, self._unsure_record)

    def with_automatic(self, declared: Tags) -> Tags:
        return declared | automatic.tags(self._subject, self._api.region)

    def is_behind(self, declared: Tags) -> bool:
        wanted = record.fingerprints(self.with_automatic(declared))
        return self._unsure is not None or wanted != self.written

    def drifted(self) -> list[str]:
        """Return the keys that someone else has changed or removed."""
        return record.differing(self.written, self._api.get()) if self.written else []

    def note(self, written: Tags | None) -> None:
        """Record that these are all of Heat's tags there."""
        fingerprints = None if written is None else record.fingerprints(written)
        record.write(self._subject, self._sure_record, fingerprints)
        record.write(self._subject, self._unsure_record, None)

    def write_first(self, declared: Tags, options: Collection[Option] = ()) -> None:
        """Tag a resource that was made just now, which takes a single call."""
        self.note(None)
        refused = () if Option.REPORT in options else self._refused({}, declared)
        wanted = {k: v for k, v in declared.items() if k not in refused}
        self._send(self.with_automatic(wanted), [], options)

    def write(
        self,
        declared: Tags,
        optional: Collection[str] = (),
        at_stake: Collection[str] = (),
    ) -> list[str]:
        """Leave out, with a warning, what would hold up the rest.

        Those are the ``optional`` keys for which there is no room, and the keys that a
        policy would refuse, unless they are ``at_stake``. Return the removed keys.
        """
        live, unsure = self._api.get(), self._unsure or {}
        wanted = dict(declared)
        unwanted = {*self.written, *(unsure.keys() - record.differing(unsure, live))}
        # Records can come from adoption data, so they never decide on reserved keys.
        unwanted = {key for key in unwanted if not rules.is_reserved(key)}
        unwanted -= wanted.keys()
        spared = {k: v for k, v in wanted.items() if k not in at_stake}
        for key in self._refused(live, spared):
            del wanted[key]
        taken = {*live, *wanted} - unwanted
        excess = max(rules.count_user_tags(taken) - rules.MAX_USER_TAGS, 0)
        if left_out := [k for k in optional if k in wanted and k not in live][:excess]:
            wanted = {k: v for k, v in wanted.items() if k not in left_out}
            self._warn(f'there is no room for the tags {_listed(left_out)}')
        own = self.with_automatic({})
        if self._is_claimed_by_another(live, own):
            self._warn(
                f"the 'aws:' tags stay as they are: they name a stack that still "
                f'exists, {live[automatic.STACK_ID]}'
            )
        else:
            wanted |= own
            unwanted |= set(automatic.KEYS)
        removed = sorted(unwanted & live.keys() - wanted.keys())
        after = self._send(wanted, removed, [Option.KEEP])
        if kept := [key for key in removed if key in after]:
            self._warn(f'the tags {_listed(kept)} stay, as a tag policy keeps them')
        return [key for key in removed if key not in after]

    def release(self) -> None:
        """Remove the reserved tags, which the resource's owner cannot."""
        live = self._api.get()
        reserved = live.keys() & automatic.KEYS
        if reserved and not self._is_claimed_by_another(live, self.with_automatic({})):
            self._api.update(dict.fromkeys(reserved))

    def _refused(self, live: Tags, tags: Tags) -> set[str]:
        if tags.items() <= live.items():
            return set()
        found = policies.rulebook(self._subject, self._type).caused(live, live | tags)
        for each in found:
            self._warn(f'skipping the tag {errors.quoted(each.found)}. {each.message}')
        return {each.found for each in found}

    def _warn(self, message: str) -> None:
        events.warn(self._subject, self._label + message)

    def _is_claimed_by_another(self, live: Tags, own: Tags) -> bool:
        claimant = automatic.stack_uuid(live.get(automatic.STACK_ID, ''))
        ours = automatic.stack_uuid(own[automatic.STACK_ID])
        return claimant not in ('', ours) and automatic.is_live(claimant)

    def _send(
        self, wanted: Tags, unwanted: list[str], options: Collection[Option]
    ) -> Tags:
        earlier = self._unsure
        # First, so that a rollback knows of a write whose answer was lost.
        unsure = (earlier or {}) | record.fingerprints(wanted)
        record.write(self._subject, self._unsure_record, unsure)
        try:
            after = self._api.update({**dict.fromkeys(unwanted), **wanted}, options)
        except client.Refused:
            record.write(self._subject, self._unsure_record, earlier)
            raise
        self.note(wanted)
        return after


def _listed(keys: Collection[str]) -> str:
    return ', '.join(map(errors.quoted, keys))
