"""Events that report a problem without failing a resource."""

import contextlib
from collections.abc import Iterator
from typing import Any

from heat.common import exception
from heat.engine import event, resource
from oslo_log import log

from heat_plugins.engine import private
from nova_tags import client

LOG = log.getLogger(__name__)

WARNING = 'Warning: '


def warn(subject: resource.Resource, message: str) -> None:
    private.add_event(subject, WARNING + message)


def waiting(subject: resource.Resource, reason: str) -> None:
    private.add_event(subject, f'Waiting: {reason}')


def warn_stack(stack: Any, action: str, message: str, definition: Any = None) -> None:
    """Warn as a stack's action starts, about the stack or one resource's definition."""
    event.Event(
        stack.context,
        stack,
        action,
        stack.IN_PROGRESS,
        WARNING + message,
        physical_resource_id=None if definition else stack.id,
        resource_prop_data_id=None,
        resource_properties=None,
        resource_name=definition.name if definition else stack.name,
        resource_type=definition.resource_type if definition else 'OS::Heat::Stack',
    ).store()


def log_error(problem: str, error: Exception) -> None:
    """Log with a traceback, unless the error is an answer of the tag API."""
    is_expected = isinstance(error, client.ClientError)
    LOG.warning('nova-tags: %s: %r', problem, error, exc_info=not is_expected)


@contextlib.contextmanager
def log_on_error(problem: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        log_error(problem, error)


@contextlib.contextmanager
def warn_on_error(
    subject: resource.Resource, problem: str, advice: str = ''
) -> Iterator[None]:
    """Turn an exception into a warning event and a line in the log."""
    try:
        yield
    except Exception as error:
        log_error(problem, error)
        warn(subject, f'{problem}: {str(error).rstrip(".")}. {advice}'.rstrip())


@contextlib.contextmanager
def log_unless_refusal() -> Iterator[None]:
    """Let a validation error through. No other error may keep a user from a stack."""
    try:
        yield
    except exception.StackValidationFailed:
        raise
    except Exception as error:
        log_error('A validation step was skipped', error)
