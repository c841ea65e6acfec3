"""The enforced tag policies, for Heat to refuse before it has made anything.

Only the making of a server passes the tag API. Without this, a volume that lacks a
required tag would be made, and only then reported.
"""

import functools
from collections.abc import Sequence
from typing import Any

from heat.common import exception
from oslo_log import log
from oslo_utils import timeutils

from heat_plugins.tagging import api
from heat_plugins.tagging.declared import Tags
from nova_tags import client
from nova_tags.model import compliance, errors
from nova_tags.model.policies import Policy

LOG = log.getLogger(__name__)

# What Heat calls the failure, at whatever depth it arose.
ERROR = 'TagPolicyViolation'


@functools.lru_cache(maxsize=128)
def _known_to(request_id: str, project_id: str) -> dict[str, list[Policy]]:
    """So that a stack asks once in an operation, and the next sees a change."""
    return {}


def enforced(context: Any) -> list[Policy]:
    known = _known_to(context.request_id, context.project_id)
    if 'policies' not in known:
        try:
            views = api.Compute(context).tag_api.policies()
        except Exception as error:
            # The tag API still judges each write, and reports the rest.
            if not isinstance(error, client.NotFound | client.NotInstalled):
                LOG.warning('Going on without the tag policies: %s', error)
            views = []
        known['policies'] = compliance.enforced(map(Policy.from_view, views))
    return known['policies']


def rulebook(subject: Any, resource_type: str) -> compliance.Rulebook:
    context = subject.context
    # Under a trust Heat may not know the names, though the tag API does.
    variables = {
        'user': context.user_name or context.user_id,
        'project': context.project_name or context.project_id,
        'date': timeutils.utcnow().date().isoformat(),
    }
    return compliance.Rulebook(
        enforced(context), subject.stack.tenant_id, resource_type, variables
    )


def broken_by_new(subject: Any, tags: Tags) -> list[compliance.Violation]:
    book = rulebook(subject, subject.ec2_type)
    return book.violations(tags | book.defaults(tags))


def refuse(subject: Any, violations: Sequence[compliance.Violation]) -> None:
    try:
        compliance.refuse(violations, f'the {subject.ec2_type}')
    except errors.PolicyViolation as error:
        path = [subject.stack.t.RESOURCES, subject.name]
        raise exception.StackValidationFailed(ERROR, path, str(error)) from None
