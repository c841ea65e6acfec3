"""A server's state, and the reason for it, in EC2's terms."""

from nova_tags.api.aws.ec2.fields import Item
from nova_tags.backends import servers

_STATE_CODES = {
    'pending': 0,
    'running': 16,
    'shutting-down': 32,
    'stopping': 64,
    'stopped': 80,
}
_STATES_BY_TASK = {
    'deleting': 'shutting-down',
    'soft-deleting': 'shutting-down',
    'powering-off': 'stopping',
    'shelving': 'stopping',
    'powering-on': 'pending',
    'unshelving': 'pending',
}
# In any other state of Nova's, "error" included, a server counts as stopped.
_STATES = {
    'building': 'pending',
    'active': 'running',
    'rescued': 'running',
    'resized': 'running',
}

# Nova's power state of a guest that the hypervisor is running.
_POWERED = 1


def state(server: servers.Server) -> Item:
    name = _STATES_BY_TASK.get(server.task_state or '') or _STATES.get(
        server.vm_state, 'stopped'
    )
    return {'Code': _STATE_CODES[name], 'Name': name}


def reasons(server: servers.Server) -> Item:
    """Scripts read from the first when a server stopped."""
    if server.vm_state == 'error':
        code, text = 'Server.InternalError', 'Nova reports an error'
        transition = code
    elif state(server)['Name'] not in ('stopping', 'stopped') or not server.stopped_at:
        return {'StateTransitionReason': ''}
    else:
        code, text = (
            ('Client.UserInitiatedShutdown', 'User initiated shutdown')
            if server.stopped_by
            else ('Client.InstanceInitiatedShutdown', 'Instance initiated shutdown')
        )
        transition = f'User initiated ({server.stopped_at:%Y-%m-%d %H:%M:%S} GMT)'
    return {
        'StateTransitionReason': transition,
        'StateReason': {'Code': code, 'Message': f'{code}: {text}'},
    }


def health(server: servers.Server) -> Item:
    """Only what the hypervisor last said. Nothing probes the guest."""
    if state(server)['Name'] != 'running':
        return {'Status': 'not-applicable'}
    is_sound = server.power_state == _POWERED and server.vm_state != 'rescued'
    return {'Status': 'ok' if is_sound else 'impaired'}
