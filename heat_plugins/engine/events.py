"""Telling a stack's owner of something that did not fail a resource."""

from heat.engine import resource

from heat_plugins.engine import private


def warn(about: resource.Resource, message: str) -> None:
    private.add_event(about, f'Warning: {message}')


def waiting(about: resource.Resource, reason: str) -> None:
    private.add_event(about, f'Waiting: {reason}')
