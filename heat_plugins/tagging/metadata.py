"""Copies of tags in a server's or a volume's metadata."""

import abc
import re
from collections.abc import Collection

from heat.engine import resource

from heat_plugins.tagging import record
from heat_plugins.tagging.declared import Tags

# Ceilometer and alarms read these keys from metadata.
METERING_PREFIX = 'metering.'

_KEY = re.compile(r'[a-zA-Z0-9_:. -]+')
_MAX_VALUE_LENGTH = 255


def fits(key: str, value: str) -> bool:
    """Tell whether Nova takes this as metadata."""
    return bool(_KEY.fullmatch(key)) and len(value) <= _MAX_VALUE_LENGTH


class Copies(abc.ABC):
    def __init__(self, subject: resource.Resource) -> None:
        self.subject = subject

    @property
    def written(self) -> record.Fingerprints | None:
        return record.read(self.subject, record.METADATA)

    def note(self, copies: Tags) -> None:
        """Record copies that were made along with the resource."""
        record.write(self.subject, record.METADATA, record.fingerprints(copies))

    def is_behind(self, wanted: Tags, declared: Tags) -> bool:
        return self._afterwards(wanted, declared) != (self.written or {})

    def drifted(self, wanted: Tags) -> list[str]:
        ours = {k: v for k, v in (self.written or {}).items() if k in wanted}
        return record.differing(ours, self._get()) if ours else []

    def write(self, wanted: Tags, declared: Tags, not_ours: Collection[str]) -> None:
        afterwards = self._afterwards(wanted, declared)
        unwanted = (self.written or {}).keys() - afterwards.keys() - set(not_ours)
        if wanted or unwanted:
            live = self._get()
            if unwanted := unwanted & live.keys():
                self._delete(sorted(unwanted))
            if changed := dict(wanted.items() - live.items()):
                self._set(changed)
        record.write(self.subject, record.METADATA, afterwards)

    def _afterwards(self, wanted: Tags, declared: Tags) -> record.Fingerprints:
        # A guest may rely on a copy that stock Heat made: it stays while it is true.
        still_true = (self.written or {}).items() & record.fingerprints(
            declared
        ).items()
        return dict(still_true) | record.fingerprints(wanted)

    @abc.abstractmethod
    def _get(self) -> Tags: ...

    @abc.abstractmethod
    def _set(self, copies: Tags) -> None: ...

    @abc.abstractmethod
    def _delete(self, keys: list[str]) -> None: ...


class InServer(Copies):
    def _get(self) -> Tags:
        return (
            self.subject.client('nova').servers.get(self.subject.resource_id).metadata
        )

    def _set(self, copies: Tags) -> None:
        self.subject.client('nova').servers.set_meta(self.subject.resource_id, copies)

    def _delete(self, keys: list[str]) -> None:
        self.subject.client('nova').servers.delete_meta(self.subject.resource_id, keys)


class InVolume(Copies):
    def _get(self) -> Tags:
        return (
            self.subject.client('cinder').volumes.get(self.subject.resource_id).metadata
        )

    def _set(self, copies: Tags) -> None:
        self.subject.client('cinder').volumes.set_metadata(
            self.subject.resource_id, copies
        )

    def _delete(self, keys: list[str]) -> None:
        self.subject.client('cinder').volumes.delete_metadata(
            self.subject.resource_id, keys
        )
