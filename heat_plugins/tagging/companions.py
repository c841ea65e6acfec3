"""What is made on a resource's behalf, such as a server's ports and boot volume.

They get the resource's automatic tags and those of its stacks and groups. No trouble
with them fails the resource.
"""

from collections.abc import Collection
from typing import Any

from heat_plugins.engine import events
from heat_plugins.tagging import declared, keeper, mixin, record
from heat_plugins.tagging.declared import Tags
from nova_tags import client
from nova_tags.model.rules import Option

VOLUME, PORT, ROUTER = 'volume', 'network-interface', 'route-table'

# The type of each, by id.
Companions = dict[str, str]


class HasCompanions(mixin.Tagged):
    def find_companions(self, props: Any, is_new: bool) -> Companions:
        """``is_new`` means that nobody has had the time to attach anything."""
        raise NotImplementedError

    def companion_tags(self, kind: str, props: Any) -> Tags:
        return declared.for_resource(self, [], lenient=True).tags

    @property
    def _companions(self) -> Companions | None:
        return record.read(self, record.COMPANIONS)

    def after_tagging(self, props: Any, at_stake: Collection[str]) -> None:
        is_new = self.state == (self.CREATE, self.IN_PROGRESS)
        # Else they would only fail in the same way, and take as long over it.
        can_write = not self.tagging_has_failed
        with self.tolerating((), 'written to what was made for it'):
            known = None if is_new else self._companions
            may_differ = known is None or self.status == self.IN_PROGRESS
            if is_new or (may_differ and can_write):
                found = (known or {}) | self.find_companions(props, is_new)
                record.write(self, record.COMPANIONS, found)
            for each, kind in (self._companions or {}).items() if can_write else ():
                self._tag_companion(each, kind, props, is_new)
        super().after_tagging(props, at_stake)

    def _tag_companion(self, its_id: str, kind: str, props: Any, is_new: bool) -> None:
        kept, tags = keeper.Keeper(self, kind, its_id), self.companion_tags(kind, props)
        try:
            if is_new:
                kept.write_first(tags, [Option.DEFAULTS])
            elif kept.is_behind(tags) or kept.drifted():
                kept.write(tags, sorted(tags))
        except client.NotFound:
            kept.note(None)
            others = {k: v for k, v in (self._companions or {}).items() if k != its_id}
            record.write(self, record.COMPANIONS, others)
        except client.Refused as error:
            events.warn(self, f'the {kind} {its_id} could not be tagged: {error}')

    def keepers(self) -> list[keeper.Keeper]:
        others = (self._companions or {}).items()
        return [*super().keepers(), *(keeper.Keeper(self, t, i) for i, t in others)]

    def delete(self) -> mixin.Task:
        # Of a server that is deleted, only volumes can remain.
        others = {} if self.is_retained else self._companions or {}
        volumes = [keeper.Keeper(self, t, i) for i, t in others.items() if t == VOLUME]
        yield from super().delete()
        self.release(volumes)
