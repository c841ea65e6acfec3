"""The native API's requests for guards, expiry and schedules."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple
from urllib import parse

from nova_tags.client.transport import Query, Transport
from nova_tags.model import guards, paging

_TAGS = '/os-ec2-tags'

Fields = dict[str, Any]


class Coming(NamedTuple):
    steps: list[Fields]
    # The steps that are not taken while things stay as they are.
    spared: list[Fields]
    warnings: list[str]


class Lifecycle:
    """``Client.lifecycle`` gives one, with the client's scope."""

    def __init__(self, transport: Transport, scope: Query) -> None:
        self._transport = transport
        self._scope = scope

    def coming(
        self, draft: Mapping[str, Any] | None = None, server_id: str | None = None
    ) -> Coming:
        """Return the next steps of the stored policies or, if given, of a draft."""
        query = [*self._scope, ('resource_id', server_id)] if server_id else self._scope
        method, body = _about(draft)
        answer = self._transport.request(method, f'{_TAGS}/lifecycle', query, body)
        return Coming(answer['steps'], answer['spared'], answer['warnings'])

    def guarded(self, draft: Mapping[str, Any] | None = None) -> list[Fields]:
        """Return what the stored policies or, if given, a draft would guard."""
        method, body = _about(draft)
        path = f'{_TAGS}/lifecycle/guarded'
        return self._transport.request(method, path, self._scope, body)['resources']

    def taken(self) -> Iterator[Fields]:
        """Yield the steps on record, the newest first."""
        return self._transport.paginate(
            f'{_TAGS}/lifecycle/history', 'steps', self._scope
        )

    def renew(self, server_id: str) -> str:
        """Return the server's new expiry date."""
        path = f'{_TAGS}/instance/{parse.quote(server_id, safe="")}/renew'
        return self._transport.request('POST', path)['expires']

    def may_be_guarded(self) -> bool:
        """False means that no enforced policy of the project has a guard."""
        return self._ask_guards([], guards.DELETE)['may_be_guarded']

    def guard_refusals(
        self, resources: Iterable[tuple[str, str]], action: str = guards.DELETE
    ) -> list[str]:
        """Return why guards would refuse these resources, each a type and a UUID."""
        return [
            refusal['message']
            for batch in paging.batches(resources, paging.BATCH_SIZE)
            for refusal in self._ask_guards(batch, action)['refusals']
        ]

    def _ask_guards(self, resources: Iterable[tuple[str, str]], action: str) -> Fields:
        listed = [{'type': type_name, 'id': uuid} for type_name, uuid in resources]
        body = {'action': action, 'resources': listed}
        return self._transport.request('POST', f'{_TAGS}/guards', body=body)


def _about(draft: Mapping[str, Any] | None) -> tuple[str, Fields | None]:
    """Return a request's method and body."""
    return ('GET', None) if draft is None else ('POST', {'policy': draft})
