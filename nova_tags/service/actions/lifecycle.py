"""Starting, stopping, rebooting and deleting servers."""

import dataclasses
import functools
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from nova_tags.backends import nova, remote, servers, services
from nova_tags.model import errors, guards, nova_rules, states
from nova_tags.model.records import ApiRecord
from nova_tags.model.servers import Server
from nova_tags.providers import lookup
from nova_tags.providers.caller import Caller
from nova_tags.providers.nova import INSTANCE
from nova_tags.service.actions import steps
from nova_tags.service.guards import Guards


class _Call(NamedTuple):
    # Of Nova's policy.
    rule: str
    # The body of a server action, or None to delete the server.
    body: ApiRecord | None


@dataclasses.dataclass(frozen=True)
class PowerAction:
    participle: str
    # The rule of Nova's that even a caller with nothing to do must pass.
    rule: str
    # By Nova's vm_state, for a server that is not busy. None stands for any server.
    calls: Mapping[str | None, _Call]
    # EC2's states: where it leads at first, and where the server is as was asked.
    next_state: str
    final_states: Collection[str]
    refusal_code: str = 'IncorrectInstanceState'
    # What a guard can deny.
    guarded_as: str | None = None


_UNSHELVE = _Call(nova_rules.UNSHELVE_SERVER, {'unshelve': None})
START = PowerAction(
    'started',
    nova_rules.START_SERVER,
    {
        'stopped': _Call(nova_rules.START_SERVER, {'os-start': None}),
        'paused': _Call(nova_rules.UNPAUSE_SERVER, {'unpause': None}),
        'suspended': _Call(nova_rules.RESUME_SERVER, {'resume': None}),
        'shelved': _UNSHELVE,
        'shelved_offloaded': _UNSHELVE,
    },
    next_state=states.PENDING,
    final_states=[states.PENDING, states.RUNNING],
)
_STOP = _Call(nova_rules.STOP_SERVER, {'os-stop': None})
STOP = PowerAction(
    'stopped',
    nova_rules.STOP_SERVER,
    {'active': _STOP, 'error': _STOP},
    next_state=states.STOPPING,
    final_states=[states.STOPPING, states.STOPPED],
    guarded_as=guards.STOP,
)
REBOOT = PowerAction(
    'rebooted',
    nova_rules.REBOOT_SERVER,
    # A hard one would start a server that has stopped since we looked.
    {'active': _Call(nova_rules.REBOOT_SERVER, {'reboot': {'type': 'SOFT'}})},
    next_state=states.RUNNING,
    final_states=[states.SHUTTING_DOWN, states.TERMINATED],
    refusal_code='IncorrectState',
)
TERMINATE = PowerAction(
    'terminated',
    nova_rules.DELETE_SERVER,
    {None: _Call(nova_rules.DELETE_SERVER, None)},
    next_state=states.SHUTTING_DOWN,
    guarded_as=guards.DELETE,
    final_states=[states.SHUTTING_DOWN, states.TERMINATED],
)


class Transition(NamedTuple):
    uuid: str
    before: str
    after: str


class Plan:
    def __init__(
        self,
        guard_service: Guards,
        caller: Caller,
        action: PowerAction,
        references: Sequence[lookup.Reference],
    ) -> None:
        self._caller = caller = caller.including_deleted()
        self._action = action
        caller.remote.require_known_region(services.NOVA)
        resource_keys = lookup.resolve_all(caller, references)
        named = {
            server.resource_id: reference
            for server, reference in zip(resource_keys, references, strict=True)
        }
        found = {server.uuid: server for server in self._load(named)}
        if missing := [named[uuid] for uuid in named if uuid not in found]:
            raise lookup.not_found(missing)
        self._servers = [found[uuid] for uuid in named]
        self._calls = {server.uuid: self._call_for(server) for server in self._servers}
        if action.guarded_as:
            affected = [
                server for server in resource_keys if self._calls[server.resource_id]
            ]
            guard_service.check_for_aws(caller, action.guarded_as, affected)

    def execute(self) -> list[Transition]:
        was_accepted = steps.run_in_order(
            {
                INSTANCE.ec2_id(uuid): functools.partial(self._send, uuid, call)
                for uuid, call in self._calls.items()
                if call
            }
        )
        transitions = []
        for server in self._servers:
            was_sent = was_accepted.get(INSTANCE.ec2_id(server.uuid))
            after = self._action.next_state if was_sent else server.state
            transitions.append(Transition(server.uuid, server.state, after))
        return transitions

    def _load(self, uuids: Collection[str]) -> list[Server]:
        return list(
            servers.load_many(self._caller.project_id, uuids, include_deleted=True)
        )

    def _call_for(self, server: Server) -> _Call | None:
        """Raise what Nova would, since it has no way to ask.

        Whenever Nova would take the call it is sent, even if the server seems to be as
        was asked: a failed server may still run, and a delete may be stuck.
        """
        action = self._action
        if server.state == states.TERMINATED and server.state in action.final_states:
            return None
        at_rest = None if server.task_state else server.vm_state
        call = action.calls.get(at_rest) or action.calls.get(None)
        try:
            return self._validated(server, call)
        except (errors.Refused, errors.Forbidden):
            if server.state in action.final_states:
                return None
            raise

    def _validated(self, server: Server, call: _Call | None) -> _Call:
        context = self._caller.context
        if not call:
            raise errors.Refused(
                self._action.refusal_code,
                f'{_instance(server.uuid)} is not in a state from which it can be '
                f'{self._action.participle}. Nova has it as '
                f'{server.task_state or server.vm_state}',
            )
        owner = {'project_id': context.project_id, 'user_id': server.user_id}
        nova.require(context, call.rule, owner)
        if server.locked and not context.is_admin:
            raise errors.Refused(
                'OperationNotPermitted',
                f'{_instance(server.uuid)} may not be {self._action.participle}, '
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
        except remote.RequestRejected as rejection:
            # Someone else may have just done the same, or locked it.
            if rejection.status in (404, 409):
                for server in self._load([uuid]):
                    if server.state in self._action.final_states:
                        return False
                    self._call_for(server)
            subject = f'{_instance(uuid)} cannot be {self._action.participle}'
            raise steps.refusal(rejection, self._action.refusal_code, subject) from None


def _instance(uuid: str) -> str:
    # Cloud Custodian reads the id from between the quotes.
    return f"The instance '{INSTANCE.ec2_id(uuid)}'"
