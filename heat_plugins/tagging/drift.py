"""Reports drifted tags in status reasons, since a check must not fail over them."""

from typing import Any

from heat.objects import resource as resource_objects

from heat_plugins.engine import events

_REASON = f'{events.WARNING}the tags have drifted.'
_MAX_LISTED_NAMES = 10


def status_reason(differences: list[str]) -> str:
    return ' '.join([_REASON, *differences, 'A stack update repairs them.'])


def clear_status_reason(heat_resource: Any) -> None:
    """An update that changes nothing else leaves the last check's reason in place."""
    if (heat_resource.status_reason or '').startswith(_REASON):
        with events.log_on_error('The status reason could not be reset'):
            heat_resource.status_reason = 'The tags were updated after the last check.'
            resource_objects.Resource.update_by_id(
                heat_resource.context,
                heat_resource.id,
                {'status_reason': heat_resource.status_reason},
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
    listed = ', '.join(names[:_MAX_LISTED_NAMES])
    if len(names) > _MAX_LISTED_NAMES:
        listed += f' and {len(names) - _MAX_LISTED_NAMES} more'
    return (
        f'{reason}. {events.WARNING}the tags of these resources have drifted: {listed}'
    )
