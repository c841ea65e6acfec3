"""Tagging for types that keep copies of some tags in their metadata."""

from typing import Any

from heat_plugins import conf
from heat_plugins.tagging import declared, failures, metadata, mixin
from heat_plugins.tagging.declared import Tags
from nova_tags import errors


class TaggedWithCopies(mixin.Tagged):
    copies_class: type[metadata.Copies]
    # Whether the stock type writes all of its tags to metadata.
    stock_copies_all = True

    def own_metadata(self, props: Any) -> Tags:
        """Return the metadata that the template sets itself, which beats a copy."""
        return {}

    def copies_at_create(self) -> Tags | None:
        """Return the metadata to create the resource with."""
        wanted = self._wanted_copies(self.properties)
        self._copies.note(wanted)
        return wanted or None

    def validate_tags(self, tags: Tags) -> None:
        for key, value in tags.items():
            if key.startswith(metadata.METERING_PREFIX) and not metadata.fits(
                key, value
            ):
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
        wanted, tags = self._wanted_copies(props), self.declared_tags(props)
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
        return super().tags_are_behind(props) or self._copies.is_behind(
            self._wanted_copies(props), self.declared_tags(props)
        )

    def drifted_keys(self, props: Any) -> list[str]:
        in_tags = super().drifted_keys(props)
        return sorted({*in_tags, *self._copies.drifted(self._wanted_copies(props))})

    @property
    def _copies(self) -> metadata.Copies:
        return self.copies_class(self)

    def _wanted_copies(self, props: Any) -> Tags:
        copy_all = self.stock_copies_all and conf.settings.copy_tags_to_metadata
        own = self.own_metadata(props)
        return {
            key: value
            for key, value in self.declared_tags(props).items()
            if copy_all or key.startswith(metadata.METERING_PREFIX)
            if metadata.fits(key, value) and key not in own
        }
