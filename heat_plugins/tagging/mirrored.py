"""Tagging for types that keep copies of some tags in their metadata."""

from collections.abc import Collection
from typing import Any

from heat_plugins import conf
from heat_plugins.engine import events
from heat_plugins.tagging import declared, metadata, mixin, predecessors
from heat_plugins.tagging.declared import Tags
from nova_tags.model import errors


class TaggedWithCopies(mixin.Tagged):
    copies_class: type[metadata.Copies]
    # Whether the stock type writes all of its tags to metadata.
    stock_copies_all = True

    def own_metadata(self, props: Any) -> Tags:
        """Return the metadata that the template sets itself, which beats a copy."""
        return {}

    def copies_at_create(self) -> Tags | None:
        """Return the metadata to create the resource with."""
        due = self.due_tags(self.properties)
        wanted = self._to_copy(due.tags, self.properties)
        if self.stock_copies_all and due.own.keys() - wanted.keys():
            # Its guest may read them there, as the guests of those before it do.
            keys = predecessors.copied_keys(self)
            wanted |= {
                key: value
                for key, value in due.own.items()
                if (keys is None or key in keys) and metadata.fits(key, value)
            }
        self._copies.note(wanted)
        return wanted or None

    def validate_tags(self, own: Tags) -> None:
        for key, value in own.items():
            is_copied = key.startswith(metadata.METERING_PREFIX)
            if is_copied and not metadata.fits(key, value):
                raise declared.invalid(
                    self,
                    f'The tag {errors.quoted(key)} is copied to metadata, so its key '
                    f'can hold only ASCII letters, digits, spaces and "-_:.", and its '
                    f'value at most 255 characters',
                )

    def before_retagging(self, props: Any) -> None:
        if self._copies.written is None and self.stock_copies_all:
            # Stock Heat made this resource, and let the last of two equal keys win.
            given = declared.pairs(props[self.tags_property])
            self._copies.note(declared.for_resource(self, given, lenient=True).own)

    def after_tagging(self, props: Any, at_stake: Collection[str]) -> None:
        due, copies = self.due_tags(props), self._copies
        wanted = self._to_copy(due.tags, props)
        for key, value in due.tags.items():
            if key.startswith(metadata.METERING_PREFIX) and not metadata.fits(
                key, value
            ):
                name = errors.quoted(f'{key}={value}')
                events.warn(
                    self, f'the tag {name} does not suit metadata, so is not copied'
                )
        if (
            self.action == self.CREATE
            and self.status == self.IN_PROGRESS
            and not copies.is_behind(wanted, due.tags)
        ):
            return
        concerned = {*wanted, *(copies.written or ())}.intersection(at_stake)
        with self.tolerating(concerned, 'copied to metadata'):
            copies.write(wanted, due.tags, self.own_metadata(props))

    def drifted_keys(self, props: Any) -> list[str]:
        wanted = self._to_copy(self.due_tags(props).tags, props)
        return sorted({*super().drifted_keys(props), *self._copies.drifted(wanted)})

    @property
    def _copies(self) -> metadata.Copies:
        return self.copies_class(self)

    def _to_copy(self, tags: Tags, props: Any) -> Tags:
        copy_all = self.stock_copies_all and conf.settings.copy_tags_to_metadata
        own = self.own_metadata(props)
        return {
            key: value
            for key, value in tags.items()
            if copy_all or key.startswith(metadata.METERING_PREFIX)
            if metadata.fits(key, value) and key not in own
        }
