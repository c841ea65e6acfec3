"""A server's state, and the reason for it, in EC2's terms."""

from nova_tags.api.aws.ec2.fields import Item
from nova_tags.backends import servers
from nova_tags.resources.servers import state_of

_STATE_CODES = {
    'pending': 0,
    'running': 16,
    'shutting-down': 32,
    'terminated': 48,
    'stopping': 64,
    'stopped': 80,
}
# Nova's power state of a guest that the hypervisor is running.
_POWERED = 1


def state(server: servers.Server) -> Item:
    return named(state_of(server))


def named(name: str) -> Item:
    return {'Code': _STATE_CODES[name], 'Name': name}


def reasons(server: servers.Server) -> Item:
    """Scripts read from the first when a server stopped."""
    if server.vm_state == 'error':
        code, text = 'Server.InternalError', 'Nova reports an error'
        transition = code
    elif state_of(server) in ('pending', 'running') or not server.stopped_at:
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
    if state_of(server) != 'running':
        return {'Status': 'not-applicable'}
    is_sound = server.power_state == _POWERED and server.vm_state != 'rescued'
    return {'Status': 'ok' if is_sound else 'impaired'}
