"""Starting, stopping, rebooting and deleting servers."""

import dataclasses
import functools
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from nova_tags.backends import nova, remote, servers, services
from nova_tags.model import errors, states
from nova_tags.resources import lookup
from nova_tags.resources.caller import Caller
from nova_tags.resources.servers import INSTANCE
from nova_tags.service.actions import steps


class _Call(NamedTuple):
    # Of Nova's policy.
    rule: str
    # The body of a server action, or None to delete the server.
    body: remote.Item | None


@dataclasses.dataclass(frozen=True)
class Move:
    participle: str
    # The rule of Nova's that even a caller with nothing to do must pass.
    rule: str
    # By Nova's vm_state, for a server that is not busy. None stands for any server.
    calls: Mapping[str | None, _Call]
    # EC2's states: where it leads at first, and where the server is as was asked.
    leads_to: str
    done_in: Collection[str]
    refusal_code: str = 'IncorrectInstanceState'


_UNSHELVE = _Call(nova.UNSHELVE_SERVER, {'unshelve': None})
START = Move(
    'started',
    nova.START_SERVER,
    {
        'stopped': _Call(nova.START_SERVER, {'os-start': None}),
        'paused': _Call(nova.UNPAUSE_SERVER, {'unpause': None}),
        'suspended': _Call(nova.RESUME_SERVER, {'resume': None}),
        'shelved': _UNSHELVE,
        'shelved_offloaded': _UNSHELVE,
    },
    leads_to=states.PENDING,
    done_in=[states.PENDING, states.RUNNING],
)
_STOP = _Call(nova.STOP_SERVER, {'os-stop': None})
STOP = Move(
    'stopped',
    nova.STOP_SERVER,
    {'active': _STOP, 'error': _STOP},
    leads_to=states.STOPPING,
    done_in=[states.STOPPING, states.STOPPED],
)
REBOOT = Move(
    'rebooted',
    nova.REBOOT_SERVER,
    # A hard one would start a server that has stopped since we looked.
    {'active': _Call(nova.REBOOT_SERVER, {'reboot': {'type': 'SOFT'}})},
    leads_to=states.RUNNING,
    done_in=[states.SHUTTING_DOWN, states.TERMINATED],
    refusal_code='IncorrectState',
)
TERMINATE = Move(
    'terminated',
    nova.DELETE_SERVER,
    {None: _Call(nova.DELETE_SERVER, None)},
    leads_to=states.SHUTTING_DOWN,
    done_in=[states.SHUTTING_DOWN, states.TERMINATED],
)


class Transition(NamedTuple):
    uuid: str
    before: str
    after: str


class Plan:
    def __init__(
        self, caller: Caller, move: Move, references: Sequence[lookup.Reference]
    ) -> None:
        self._caller = caller = caller.seeing_ended()
        self._move = move
        caller.remote.require_known_region([services.NOVA])
        holders = lookup.resolve_all(caller, references)
        named = {h.resource_id: r for h, r in zip(holders, references, strict=True)}
        found = {each.uuid: each for each in self._load(named)}
        if missing := [named[uuid] for uuid in named if uuid not in found]:
            raise lookup.not_found(missing)
        self._servers = [found[uuid] for uuid in named]
        self._calls = {each.uuid: self._call_for(each) for each in self._servers}

    def carry_out(self) -> list[Transition]:
        was_accepted = steps.in_turn(
            {
                INSTANCE.ec2_id(uuid): functools.partial(self._send, uuid, call)
                for uuid, call in self._calls.items()
                if call
            }
        )
        transitions = []
        for server in self._servers:
            is_moving = was_accepted.get(INSTANCE.ec2_id(server.uuid))
            after = self._move.leads_to if is_moving else server.state
            transitions.append(Transition(server.uuid, server.state, after))
        return transitions

    def _load(self, uuids: Collection[str]) -> list[servers.Server]:
        return list(servers.load_many(self._caller.project_id, uuids, or_ended=True))

    def _call_for(self, server: servers.Server) -> _Call | None:
        """Raise what Nova would, since it has no way to ask.

        Whenever Nova would take the call it is sent, even if the server seems to be as
        was asked: a failed server may still run, and a delete may be stuck.
        """
        move = self._move
        if server.state == states.TERMINATED and server.state in move.done_in:
            return None
        at_rest = None if server.task_state else server.vm_state
        call = move.calls.get(at_rest) or move.calls.get(None)
        try:
            return self._validated(server, call)
        except (errors.Refused, errors.Forbidden):
            if server.state in move.done_in:
                return None
            raise

    def _validated(self, server: servers.Server, call: _Call | None) -> _Call:
        context = self._caller.context
        if not call:
            raise errors.Refused(
                self._move.refusal_code,
                f'{_instance(server.uuid)} is not in a state from which it can be '
                f'{self._move.participle}. Nova has it as '
                f'{server.task_state or server.vm_state}',
            )
        owner = {'project_id': context.project_id, 'user_id': server.user_id}
        nova.require(context, call.rule, owner)
        if server.locked and not context.is_admin:
            raise errors.Refused(
                'OperationNotPermitted',
                f'{_instance(server.uuid)} may not be {self._move.participle}, '
                f'because it is locked',
            )
        return call

    def _send(self, uuid: str, call: _Call) -> bool:
        """Return False if Nova has refused because there was nothing to do."""
        method, path = ('POST', '/action') if call.body else ('DELETE', '')
        try:
            self._caller.remote.change(
                services.NOVA, method, f'/servers/{uuid}{path}', call.body
            )
            return True
        except remote.Declined as declined:
            # Someone else may have just done the same, or locked it.
            if declined.status in (404, 409):
                for server in self._load([uuid]):
                    if server.state in self._move.done_in:
                        return False
                    self._call_for(server)
            subject = f'{_instance(uuid)} cannot be {self._move.participle}'
            raise steps.refusal(declined, self._move.refusal_code, subject) from None


def _instance(uuid: str) -> str:
    # Cloud Custodian reads the id from between the quotes.
    return f"The instance '{INSTANCE.ec2_id(uuid)}'"
