"""One resource's tags in the tag API. Heat changes only the keys that it has set."""

from collections.abc import Collection, Iterable

from heat.engine import resource

from heat_plugins.engine import events
from heat_plugins.tagging import api, automatic, policies, state
from nova_tags import client
from nova_tags.model import errors, protocol, rules
from nova_tags.model.records import Tags
from nova_tags.model.rules import Option


class ResourceTags:
    """The resource's own tags or, given ``attached_id``, an attached resource's."""

    def __init__(
        self,
        heat_resource: resource.Resource,
        tag_api: api.TagApi,
        resource_type: str,
        attached_id: str | None = None,
    ) -> None:
        self._resource = heat_resource
        self._api = tag_api
        self._type = resource_type
        self._attached_id = attached_id
        suffix = f':{attached_id}' if attached_id else ''
        self._written_record = state.TAGS + suffix
        self._unsure_record = state.UNSURE + suffix

    def automatic_tags(self) -> Tags:
        return automatic.tags(self._resource, self._api.region)

    def record(self, written: Tags | None) -> None:
        """Record that these are all the tags that Heat has set."""
        self._store(None if written is None else state.fingerprints(written))

    def write_new(self, tags: Tags, options: Collection[Option]) -> None:
        """Tag a resource that was created just now, which takes a single call."""
        if Option.REPORT not in options:
            tags = _without(tags, self._refused_keys({}, tags))
        written, _ = self._send(tags | self.automatic_tags(), [], options)
        self.record(written)

    def write(self, tags: Tags, own_keys: Collection[str] = ()) -> list[str]:
        """Write what differs, and return the keys that were removed.

        A tag that the API would refuse is skipped with a warning, so that it does not
        hold up the others. If there is too little room, ``own_keys`` come first.
        """
        live = self._get()
        obsolete = self._managed_keys(live) - tags.keys()
        wanted = _without(tags, self._refused_keys(live, tags))
        new_keys = sorted(
            wanted.keys() - live.keys(), key=lambda key: (key in own_keys, key)
        )
        wanted = _without(wanted, self._excess_keys(live.keys() - obsolete, new_keys))
        # A skipped key keeps its earlier value, which is still Heat's to remove.
        skipped = {
            key: fingerprint
            for key, fingerprint in self._written.items()
            if key in tags and key not in wanted
        }
        automatic_tags = self.automatic_tags()
        if _names_another_stack(live, automatic_tags):
            self._warn(
                f"the 'aws:' tags stay as they are: they name a stack that still "
                f'exists, {live[protocol.STACK_ID]}'
            )
        else:
            wanted |= automatic_tags
            obsolete |= set(automatic.KEYS) - automatic_tags.keys()

        removals = sorted(obsolete & live.keys())
        if removals or not wanted.items() <= live.items():
            wanted, live = self._send(wanted, removals, [Option.KEEP])
        self._store(skipped | state.fingerprints(wanted))
        removals = [key for key in removals if not rules.is_reserved(key)]
        if kept := [key for key in removals if key in live]:
            self._warn(f'the tags {listed(kept)} stay, as a tag policy keeps them')
        return [key for key in removals if key not in live]

    def drift(self, tags: Tags) -> list[str]:
        live = self._get()
        changed = state.differing(self._written, live)
        pending = [
            key
            for key, value in tags.items()
            if live.get(key) != value and key not in changed
        ]
        place = f' of the {self._description}' if self._attached_id else ''
        found = []
        if changed:
            found.append(
                f'These tags{place} were changed or removed outside Heat: '
                f'{listed(changed)}.'
            )
        if pending:
            found.append(f'These tags{place} are not written yet: {listed(pending)}.')
        return found

    def release(self) -> None:
        """Remove the ``aws:`` tags, which the resource's owner cannot."""
        live = self._get()
        reserved = live.keys() & automatic.KEYS
        if reserved and not _names_another_stack(live, self.automatic_tags()):
            self._api.update(self._type, self._id, dict.fromkeys(reserved))

    @property
    def _id(self) -> str:
        return self._attached_id or self._resource.resource_id

    @property
    def _description(self) -> str:
        return f'{self._type} {self._id}'

    @property
    def _written(self) -> state.Fingerprints:
        return state.read(self._resource, self._written_record) or {}

    @property
    def _unsure(self) -> state.Fingerprints:
        return state.read(self._resource, self._unsure_record) or {}

    def _store(self, written: state.Fingerprints | None) -> None:
        state.write(self._resource, self._unsure_record, None)
        state.write(self._resource, self._written_record, written)

    def _get(self) -> Tags:
        return self._api.get(self._type, self._id)

    def _managed_keys(self, live: Tags) -> set[str]:
        """Return the users' keys that Heat has set."""
        arrived = self._unsure.keys() - state.differing(self._unsure, live)
        # Records can come from adoption data, so they never decide on reserved keys.
        return {key for key in {*self._written, *arrived} if not rules.is_reserved(key)}

    def _refused_keys(self, live: Tags, tags: Tags) -> set[str]:
        if tags.items() <= live.items():
            return set()
        refusals = policies.refused_changes(
            self._resource, self._type, live, live | tags
        )
        for key, message in refusals.items():
            self._warn(f'skipping the tag {errors.quoted(key)}. {message}')
        return set(refusals)

    def _excess_keys(self, staying: Iterable[str], new_keys: list[str]) -> list[str]:
        """Return the first of the new keys, as many as there is no room for."""
        total = rules.count_user_tags([*staying, *new_keys])
        if excess := new_keys[: max(total - rules.MAX_USER_TAGS, 0)]:
            self._warn(
                f'there is no room for the tags {listed(excess)}: a resource can have '
                f'at most {rules.MAX_USER_TAGS} tags'
            )
        return excess

    def _send(
        self, tags: Tags, removals: list[str], options: Collection[Option]
    ) -> tuple[Tags, Tags]:
        """Return the tags that were written, and all that the resource then has."""
        change = {**dict.fromkeys(removals), **tags}
        try:
            try:
                return tags, self._api.update(self._type, self._id, change, options)
            except api.NoServiceRole as error:
                reserved = [key for key in change if rules.is_reserved(key)]
                user_change = {
                    key: value for key, value in change.items() if key not in reserved
                }
                live = self._api.update(
                    self._type, self._id, user_change, options, as_service=False
                )
                self._warn(f"the 'aws:' tags could not be written: {error}")
                return _without(tags, reserved), live
        except client.Unavailable:
            # So that a rollback knows of a write whose answer was lost.
            unsure = self._unsure | state.fingerprints(tags)
            state.write(self._resource, self._unsure_record, unsure)
            raise

    def _warn(self, message: str) -> None:
        place = f'on the {self._description}, ' if self._attached_id else ''
        events.warn(self._resource, place + message)


def listed(keys: Iterable[str]) -> str:
    return ', '.join(map(errors.quoted, keys))


def _without(tags: Tags, keys: Collection[str]) -> Tags:
    return {key: value for key, value in tags.items() if key not in keys}


def _names_another_stack(live: Tags, automatic_tags: Tags) -> bool:
    named = automatic.stack_uuid(live.get(protocol.STACK_ID, ''))
    ours = automatic.stack_uuid(automatic_tags[protocol.STACK_ID])
    return named not in ('', ours) and automatic.is_live(named)
