"""Telling a stack's owner of something that did not fail a resource."""

from heat.engine import resource


def warn(about: resource.Resource, message: str) -> None:
    about._add_event(about.action, about.status, f'Warning: {message}')
