"""Brings one resource's tags into line, touching only the keys that are Heat's."""

from collections.abc import Collection

from heat.engine import resource

from heat_plugins.engine import events
from heat_plugins.tagging import api, automatic, record
from heat_plugins.tagging.declared import Tags
from nova_tags import client
from nova_tags.model import errors, rules


class Keeper:
    """Methods that call the tag API raise its client's errors."""

    def __init__(self, subject: resource.Resource, resource_type: str) -> None:
        self._subject = subject
        self._api = api.ResourceTags(subject, resource_type)

    @property
    def written(self) -> record.Fingerprints:
        return record.read(self._subject, record.TAGS) or {}

    @property
    def _unsure(self) -> record.Fingerprints | None:
        return record.read(self._subject, record.UNSURE)

    def is_behind(self, declared: Tags) -> bool:
        wanted = record.fingerprints(declared | self._automatic())
        return self._unsure is not None or wanted != self.written

    def drifted(self) -> list[str]:
        """Return the keys that someone else has changed or removed."""
        return record.differing(self.written, self._api.get()) if self.written else []

    def write_first(self, declared: Tags) -> None:
        """Tag a resource that was made just now, which takes a single call."""
        record.write(self._subject, record.TAGS, None)
        self._send(declared | self._automatic(), [], {})

    def write(self, declared: Tags, optional: Collection[str] = ()) -> None:
        """``optional`` keys are left out, with a warning, if there is no room."""
        live = self._api.get()
        wanted, unsure = dict(declared), self._unsure or {}
        unwanted = {*self.written, *(unsure.keys() - record.differing(unsure, live))}
        # Records can come from adoption data, so they never decide on reserved keys.
        unwanted = {key for key in unwanted if not rules.is_reserved(key)}
        taken = {*live, *wanted} - (unwanted - wanted.keys())
        excess = rules.count_user_tags(taken) - rules.MAX_USER_TAGS
        if left_out := [key for key in optional if key not in live][: max(excess, 0)]:
            wanted = {k: v for k, v in wanted.items() if k not in left_out}
            names = ', '.join(map(errors.quoted, left_out))
            events.warn(self._subject, f'there is no room for the tags {names}')
        own = self._automatic()
        if self._is_claimed_by_another(live, own):
            events.warn(
                self._subject,
                f"the 'aws:' tags stay as they are: they name a stack that still "
                f'exists, {live[automatic.STACK_ID]}',
            )
        else:
            wanted |= own
            unwanted |= set(automatic.KEYS)
        self._send(wanted, sorted(unwanted & live.keys() - wanted.keys()), unsure)

    def release(self) -> None:
        """Remove the reserved tags, which the resource's owner cannot."""
        live = self._api.get()
        reserved = live.keys() & automatic.KEYS
        if reserved and not self._is_claimed_by_another(live, self._automatic()):
            self._api.update(dict.fromkeys(reserved))

    def _automatic(self) -> Tags:
        return automatic.tags(self._subject, self._api.region)

    def _is_claimed_by_another(self, live: Tags, own: Tags) -> bool:
        claimant = automatic.stack_uuid(live.get(automatic.STACK_ID, ''))
        ours = automatic.stack_uuid(own[automatic.STACK_ID])
        return claimant not in ('', ours) and automatic.is_live(claimant)

    def _send(
        self, wanted: Tags, unwanted: list[str], unsure: record.Fingerprints
    ) -> None:
        fingerprints = record.fingerprints(wanted)
        earlier = self._unsure
        # First, so that a rollback knows of a write whose answer was lost.
        record.write(self._subject, record.UNSURE, unsure | fingerprints)
        try:
            self._api.update({**dict.fromkeys(unwanted), **wanted})
        except client.Refused:
            record.write(self._subject, record.UNSURE, earlier)
            raise
        record.write(self._subject, record.TAGS, fingerprints)
        record.write(self._subject, record.UNSURE, None)
