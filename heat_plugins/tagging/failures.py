"""Failures that leave the resource itself sound, and so must not replace it."""

from typing import Any

from heat.common import exception


class TagFailure(exception.HeatException):
    msg_fmt = '%(reason)s'


def is_about_tags(resource_or_row: Any) -> bool:
    # Heat starts the reason for a failure with the name of its exception's class.
    reason = resource_or_row.status_reason or ''
    return resource_or_row.status == 'FAILED' and reason.startswith(TagFailure.__name__)
