"""Bounds on how many members are worked out."""

import itertools
from collections.abc import Iterator

from heat.common import exception
from oslo_config import cfg

_UNLIMITED = -1
# With no limit, how many members validation looks at. Building checks the rest.
_VALIDATED = 1000


class TooMany(exception.HeatException):
    msg_fmt = (
        'Maximum resources per stack exceeded: %(asked)d or more are asked for, and '
        'max_resources_per_stack is %(limit)d'
    )


def check(asked: int) -> None:
    limit = cfg.CONF.max_resources_per_stack
    if limit != _UNLIMITED and asked > limit:
        raise TooMany(asked=asked, limit=limit)


def validation_allowance() -> Iterator[int]:
    """Yield once for each member that validation may look at."""
    is_unlimited = cfg.CONF.max_resources_per_stack == _UNLIMITED
    return iter(range(_VALIDATED)) if is_unlimited else itertools.count()
