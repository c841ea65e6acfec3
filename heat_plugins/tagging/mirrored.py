"""Tagging for types that keep copies of some tags in their metadata."""

from typing import Any

from heat_plugins import conf
from heat_plugins.tagging import declared, failures, metadata, mixin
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
        wanted = self._to_copy(self.declared_tags(self.properties), self.properties)
        self._copies.note(wanted)
        return wanted or None

    def validate_tags(self, tags: Tags) -> None:
        for key, value in tags.items():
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
            given = dict(declared.pairs(props[self.tags_property]))
            self._copies.note(declared.to_tags(given.items()))

    def after_tagging(self, props: Any) -> None:
        tags = self.declared_tags(props)
        wanted = self._to_copy(tags, props)
        if self.action == self.CREATE and not self._copies.is_behind(wanted, tags):
            return
        try:
            self._copies.write(wanted, tags, self.own_metadata(props))
        except Exception as error:
            if self.client_plugin().is_not_found(error):
                raise
            raise failures.TagFailure(
                reason=f'Tags could not be copied to metadata: {error}'
            ) from error

    def tags_are_behind(self, props: Any) -> bool:
        if super().tags_are_behind(props):
            return True
        tags = self.declared_tags(props)
        return self._copies.is_behind(self._to_copy(tags, props), tags)

    def drifted_keys(self, props: Any) -> list[str]:
        wanted = self._to_copy(self.declared_tags(props), props)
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
