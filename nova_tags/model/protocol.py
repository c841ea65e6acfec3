"""Names and shapes that the server, the clients and the Heat plugin must agree on."""

import contextlib
from collections.abc import Mapping
from typing import Any, NamedTuple
from urllib import parse

# On every answer that the extension gives, so that clients can tell them from Nova's.
MARK_HEADER = 'X-OpenStack-EC2-Tags'
OPTIONS_HEADER = 'X-OpenStack-EC2-Tags-Options'
# On a request to Cinder: JSON with tags for the new resource.
NEW_TAGS_HEADER = 'X-OpenStack-EC2-Tags-New'
# In the body of POST /servers.
SERVER_TAGS_FIELD = 'ec2_tags'

# The automatic tags, which Heat sets.
STACK_NAME = 'aws:cloudformation:stack-name'
STACK_ID = 'aws:cloudformation:stack-id'
LOGICAL_ID = 'aws:cloudformation:logical-id'
GROUP_NAME = 'aws:autoscaling:groupName'
ROOT_STACK_NAME = 'aws:cloudformation:root-stack-name'
ROOT_STACK_ID = 'aws:cloudformation:root-stack-id'


class Fault(NamedTuple):
    message: str
    # Only the extension's own refusals have one.
    reason: str | None


def parse_fault(body: Any) -> Fault | None:
    """Read an OpenStack error, such as ``{"badRequest": {"message": ...}}``."""
    with contextlib.suppress(ValueError, LookupError, TypeError, AttributeError):
        (details,) = body.values()
        return Fault(details['message'], details.get('reason'))
    return None


def next_marker(page: Mapping[str, Any], collection: str) -> str | None:
    """Return only the marker: behind a proxy, the link may name a host out of reach."""
    links = page.get(f'{collection}_links', [])
    urls = [link['href'] for link in links if link['rel'] == 'next']
    # Glance has a field in place of the links.
    url = urls[0] if urls else page.get('next')
    if not url:
        return None
    return parse.parse_qs(parse.urlsplit(url).query)['marker'][0]
