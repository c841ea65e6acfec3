"""Copies of tags in a server's or a volume's metadata."""

import abc
from typing import Any

from heat.engine import resource

from heat_plugins import conf
from heat_plugins.engine import events, previous_resources, stacks
from heat_plugins.tagging import resource_tags, state, target
from heat_plugins.tagging.desired import DesiredTags
from nova_tags.model import errors, heat_tags
from nova_tags.model.records import Tags


class MetadataApi(abc.ABC):
    def __init__(self, heat_resource: resource.Resource) -> None:
        self._resource = heat_resource

    @abc.abstractmethod
    def get(self) -> Tags: ...

    @abc.abstractmethod
    def set(self, items: Tags) -> None: ...

    @abc.abstractmethod
    def delete(self, keys: list[str]) -> None: ...


class ServerMetadata(MetadataApi):
    @property
    def _servers(self) -> Any:
        return self._resource.client('nova').servers

    def get(self) -> Tags:
        return self._servers.get(self._resource.resource_id).metadata

    def set(self, items: Tags) -> None:
        self._servers.set_meta(self._resource.resource_id, items)

    def delete(self, keys: list[str]) -> None:
        self._servers.delete_meta(self._resource.resource_id, keys)


class VolumeMetadata(MetadataApi):
    @property
    def _volumes(self) -> Any:
        return self._resource.client('cinder').volumes

    def get(self) -> Tags:
        return self._volumes.get(self._resource.resource_id).metadata

    def set(self, items: Tags) -> None:
        self._volumes.set_metadata(self._resource.resource_id, items)

    def delete(self, keys: list[str]) -> None:
        self._volumes.delete_metadata(self._resource.resource_id, keys)


class MetadataCopies(target.Target):
    write_problem = 'Tags could not be copied to metadata'

    def __init__(
        self,
        heat_resource: resource.Resource,
        api: MetadataApi,
        stock_copies_tags: bool,
        template_metadata: Tags,
    ) -> None:
        self._resource = heat_resource
        self._api = api
        self._stock_copies_tags = stock_copies_tags
        # What the template itself puts in the metadata wins over a copy.
        self._template_metadata = template_metadata

    def for_create(self, desired: DesiredTags) -> Tags:
        """Record and return the copies that the stock type is to create with."""
        copies = self._wanted(desired)
        if desired.own.keys() - copies.keys():
            # The guest may read them there, as the guests of earlier servers do.
            earlier = _keys_copied_earlier(self._resource)
            for key, value in desired.own.items():
                is_expected = earlier is None or key in earlier
                if is_expected and heat_tags.fits_metadata(key, value):
                    copies[key] = value
        state.write(self._resource, state.METADATA, state.fingerprints(copies))
        return copies

    def record_stock_copies(self, desired: DesiredTags) -> None:
        """Record the copies of a resource that stock Heat created."""
        if self._stock_copies_tags and self._written is None:
            state.write(self._resource, state.METADATA, state.fingerprints(desired.own))

    def write_new(self, desired: DesiredTags) -> None:
        if self._stock_copies_tags:
            self._warn_of_unfit(desired)
        else:
            self.write(desired)

    def write(self, desired: DesiredTags) -> None:
        self._warn_of_unfit(desired)
        wanted, written = self._wanted(desired), self._written or {}
        # A guest may rely on a copy that stock Heat made: it stays while it is true.
        still_true = dict(written.items() & state.fingerprints(desired.tags).items())
        copies = still_true | state.fingerprints(wanted)
        obsolete = written.keys() - copies.keys() - self._template_metadata.keys()
        if wanted or obsolete:
            live = self._api.get()
            if removals := obsolete & live.keys():
                self._api.delete(sorted(removals))
            if changed := dict(wanted.items() - live.items()):
                self._api.set(changed)
        state.write(self._resource, state.METADATA, copies)

    def drift(self, desired: DesiredTags) -> list[str]:
        wanted = self._wanted(desired)
        if not wanted:
            return []
        keys = sorted(key for key, _ in wanted.items() - self._api.get().items())
        if not keys:
            return []
        return [f'These copies in metadata differ: {resource_tags.listed(keys)}.']

    @property
    def _written(self) -> state.Fingerprints | None:
        return state.read(self._resource, state.METADATA)

    def _wanted(self, desired: DesiredTags) -> Tags:
        copies_all = self._stock_copies_tags and conf.settings.copy_tags_to_metadata
        return {
            key: value
            for key, value in desired.tags.items()
            if copies_all or heat_tags.is_metering_key(key)
            if heat_tags.fits_metadata(key, value)
            and key not in self._template_metadata
        }

    def _warn_of_unfit(self, desired: DesiredTags) -> None:
        for key in heat_tags.unfit_metering_keys(desired.tags):
            tag = errors.quoted(f'{key}={desired.tags[key]}')
            events.warn(
                self._resource,
                f'the tag {tag} does not suit metadata, so is not copied',
            )


def _keys_copied_earlier(heat_resource: resource.Resource) -> set[str] | None:
    """Return the keys that the previous resource has copies of, or None for all."""
    row = next(previous_resources.find(heat_resource), None)
    if row is None:
        return set()
    # With no record, stock Heat created it.
    copies = state.parse(stacks.row_data(row), state.METADATA)
    return None if copies is None else set(copies)
