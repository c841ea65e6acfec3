"""What a job tells a user, on the notification bus and by mail."""

import json
import uuid
from typing import Any, NamedTuple

_NAMESPACE = uuid.UUID('5f0f6a0e-3d0b-4a53-9f0c-6c1f5d3b7e21')


class Notice(NamedTuple):
    # The same for the same occasion, so that a job can repeat itself.
    id: str
    event_type: str
    project_id: str
    # Whose address in Keystone gets the mail.
    user_id: str | None
    subject: str
    text: str
    # The notification's other fields.
    details: dict[str, Any]


def id_of(*occasion: object) -> str:
    return str(
        uuid.uuid5(_NAMESPACE, json.dumps(occasion, default=str, sort_keys=True))
    )
