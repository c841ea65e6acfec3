"""What Heat has written to a resource, so that it later touches nothing else.

Each record is an entry in the resource's data. Most are JSON objects that map a tag's
key to a fingerprint of its value. Fingerprints keep a record within the column's size,
and keep the values of hidden parameters out of Heat's database.
"""

import contextlib
import hashlib
import json
from collections.abc import Mapping

from heat.engine import resource

# Tags that are known to have been written.
TAGS = 'ec2_tags'
# Tags of a write that got no answer, and so may have been written.
UNSURE = 'ec2_tags_unsure'
# Copies of tags in the resource's metadata.
METADATA = 'ec2_tags_metadata'
# The type of each attached resource, by id. Each has the first two records of its own,
# with a colon and its id after their names.
ATTACHED = 'ec2_tags_companions'
# Present, with any value, if Heat may have let the guest read its tags.
GUEST_ACCESS = 'ec2_tags_guest'

Fingerprints = dict[str, str]


def fingerprint(value: str) -> str:
    return hashlib.sha256(value.encode(errors='surrogatepass')).hexdigest()[:16]


def fingerprints(tags: Mapping[str, str]) -> Fingerprints:
    return {key: fingerprint(value) for key, value in tags.items()}


def differing(recorded: Fingerprints, actual: Mapping[str, str]) -> list[str]:
    """Return the recorded keys that are missing from ``actual`` or changed in it."""
    return sorted(key for key, _ in recorded.items() - fingerprints(actual).items())


def read(heat_resource: resource.Resource, name: str) -> Fingerprints | None:
    return parse(heat_resource.data(), name)


def parse(data: Mapping[str, str], name: str) -> Fingerprints | None:
    # Whoever adopts a resource supplies its data, so this may be anything.
    with contextlib.suppress(KeyError, TypeError, ValueError, AttributeError):
        return {key: str(value) for key, value in json.loads(data[name]).items()}
    return None


def write(
    heat_resource: resource.Resource, name: str, value: Fingerprints | None
) -> None:
    if value == read(heat_resource, name):
        return
    if value is None:
        heat_resource.data_delete(name)
    else:
        heat_resource.data_set(name, json.dumps(value, sort_keys=True))


def clear(heat_resource: resource.Resource) -> None:
    """Delete every record. Heat keeps a resource's data when it retries a create."""
    for name in list(heat_resource.data()):
        if name.partition(':')[0] in (TAGS, UNSURE, METADATA, ATTACHED, GUEST_ACCESS):
            heat_resource.data_delete(name)
