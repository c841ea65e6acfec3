"""The tags that a request for new servers was admitted with."""

import dataclasses
import datetime
from typing import Any

from nova_tags.model.history import Origin
from nova_tags.model.records import Tags


@dataclasses.dataclass(frozen=True)
class Launch:
    project_id: str
    origin: Origin
    requested_at: datetime.datetime
    server_name: str
    tags: Tags
    # Each server's own name becomes its Name tag.
    adds_name: bool = False
    # A service has asked that violations be reported instead of refused.
    is_unchecked: bool = False

    @property
    def request_id(self) -> str:
        return self.origin.request_id or ''

    @property
    def has_tags(self) -> bool:
        return bool(self.tags) or self.adds_name

    def to_document(self) -> dict[str, Any]:
        """Return the fields as JSON can hold them."""
        requested_at = self.requested_at.isoformat()
        return dataclasses.asdict(self) | {'requested_at': requested_at}

    @classmethod
    def from_document(cls, document: dict[str, Any]) -> 'Launch':
        parsed: dict[str, Any] = {
            'origin': Origin(*document['origin']),
            'requested_at': datetime.datetime.fromisoformat(document['requested_at']),
        }
        return cls(**document | parsed)
