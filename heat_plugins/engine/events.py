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


def warn(heat_resource: resource.Resource, message: str) -> None:
    private.add_event(heat_resource, WARNING + message)


def waiting(heat_resource: resource.Resource, reason: str) -> None:
    private.add_event(heat_resource, f'Waiting: {reason}')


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
def ignore_expected(what: str, *expected: type[Exception]) -> Iterator[None]:
    """Go on after an error that is no fault, and say so in the debug log."""
    try:
        yield
    except expected as error:
        LOG.debug('nova-tags: %s: %r', what, error)


@contextlib.contextmanager
def warn_on_error(
    heat_resource: resource.Resource, problem: str, advice: str = ''
) -> Iterator[None]:
    """Turn an exception into a warning event and a line in the log."""
    try:
        yield
    except Exception as error:
        log_error(problem, error)
        warn(heat_resource, f'{problem}: {str(error).rstrip(".")}. {advice}'.rstrip())


@contextlib.contextmanager
def log_unless_refusal() -> Iterator[None]:
    """Let a validation error through. No other error may keep a user from a stack."""
    try:
        yield
    except exception.StackValidationFailed:
        raise
    except Exception as error:
        log_error('A validation step was skipped', error)
