"""A server's state, and the reason for it, in EC2's terms."""

from nova_tags.api.aws.ec2.fields import Item
from nova_tags.model import states
from nova_tags.model.servers import Server

_STATE_CODES = {
    states.PENDING: 0,
    states.RUNNING: 16,
    states.SHUTTING_DOWN: 32,
    states.TERMINATED: 48,
    states.STOPPING: 64,
    states.STOPPED: 80,
}


def state(server: Server) -> Item:
    return named(server.state)


def named(name: str) -> Item:
    return {'Code': _STATE_CODES[name], 'Name': name}


def reasons(server: Server) -> Item:
    """Scripts read from the first when a server stopped."""
    if server.state in (states.PENDING, states.RUNNING):
        return {'StateTransitionReason': ''}
    if server.vm_state == 'error':
        code, text = 'Server.InternalError', 'Nova reports an error'
        transition = code
    elif not server.stopped_at:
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


def health(server: Server) -> Item:
    """Only what the hypervisor last said. Nothing probes the guest."""
    if server.state != states.RUNNING:
        return {'Status': 'not-applicable'}
    is_powered = server.power_state == states.POWER_RUNNING
    is_sound = is_powered and server.vm_state not in ('rescued', 'error')
    return {'Status': 'ok' if is_sound else 'impaired'}
