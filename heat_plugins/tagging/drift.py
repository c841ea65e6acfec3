"""Reports drifted tags in status reasons, since a check must not fail over them."""

from typing import Any

from heat.objects import resource as resource_objects

from heat_plugins.engine import events

_REASON = f'{events.WARNING}the tags have drifted.'
_MOST_NAMES = 10


def status_reason(differences: list[str]) -> str:
    return ' '.join([_REASON, *differences, 'A stack update repairs them.'])


def clear_status_reason(subject: Any) -> None:
    """An update that changes nothing else leaves the last check's reason in place."""
    if (subject.status_reason or '').startswith(_REASON):
        with events.log_on_error('The status reason could not be reset'):
            subject.status_reason = 'The tags were updated after the last check.'
            resource_objects.Resource.update_by_id(
                subject.context, subject.id, {'status_reason': subject.status_reason}
            )


def add_summary(root_stack: Any, reason: str) -> str:
    """Add the names of the drifted resources, at any depth, to a stack's reason."""
    rows = resource_objects.Resource.get_all_by_root_stack(
        root_stack.context, root_stack.id, {'action': 'CHECK', 'status': 'COMPLETE'}
    )
    names = sorted(
        row.name
        for row in rows.values()
        if (row.status_reason or '').startswith(_REASON)
    )
    if not names:
        return reason
    listed = ', '.join(names[:_MOST_NAMES])
    if len(names) > _MOST_NAMES:
        listed += f' and {len(names) - _MOST_NAMES} more'
    return (
        f'{reason}. {events.WARNING}the tags of these resources have drifted: {listed}'
    )
