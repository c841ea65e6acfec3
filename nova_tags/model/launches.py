"""The tags that a request for new servers was admitted with."""

import dataclasses
import datetime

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
