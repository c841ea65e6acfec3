"""Hands the copy of who is bound to the workers that start during an outage.

The file exists only while an outage lasts, and the host's workers keep renewing it. An
old file is ignored, since policies may have changed while no worker ran on the host.
"""

import datetime
from collections.abc import Mapping
from pathlib import Path

from nova_tags.model import times
from nova_tags.model.policies import Policy
from nova_tags.spool import Spool

MAX_AGE = datetime.timedelta(minutes=5)
_RENEWAL_INTERVAL = datetime.timedelta(seconds=10)

# The revision and the policies of each owner.
ByOwner = Mapping[str, tuple[str, list[Policy]]]


class SavedPolicies:
    def __init__(self, spool_directory: Path, service: str) -> None:
        self._spool = Spool(spool_directory / 'policies')
        self._name = service.lower()
        self._saved_at: datetime.datetime | None = None

    def save(self, by_owner: ByOwner) -> None:
        now = times.now()
        if self._saved_at and now - self._saved_at < _RENEWAL_INTERVAL:
            return
        self._saved_at = now
        owners = {
            owner: [revision, [policy.view for policy in policies]]
            for owner, (revision, policies) in by_owner.items()
        }
        self._spool.add(self._name, {'saved_at': times.text(now), 'owners': owners})

    def load(self) -> ByOwner | None:
        if not (document := self._spool.read(self._name)):
            return None
        age = times.now() - times.parse(document['saved_at'], 'saved_at')
        if abs(age) > MAX_AGE:
            return None
        return {
            owner: (revision, list(map(Policy.from_view, views)))
            for owner, (revision, views) in document['owners'].items()
        }

    def remove(self) -> None:
        self._saved_at = None
        self._spool.remove(self._name)
