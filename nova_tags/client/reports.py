"""The native API's requests that give a page of a user interface its figures."""

from collections.abc import Mapping
from typing import Any

from nova_tags.client import records
from nova_tags.client.transport import Query, Transport

_TAGS = '/os-ec2-tags'


class Reports:
    """``Client.reports`` gives one. Each takes the query of the API's request."""

    def __init__(self, transport: Transport, scope: Query) -> None:
        self._transport = transport
        self._scope = scope

    def sorted_resources(self, query: Query) -> tuple[list[records.Resource], int]:
        """Return a page, and the count of all resources that match."""
        answer = self._get('resources/sorted', query)
        return [records.Resource(**row) for row in answer['resources']], answer['count']

    def sorted_violations(self, query: Query) -> tuple[list[records.Violation], int]:
        """Return those of a page of resources, and how many resources have any."""
        answer = self._get('compliance/sorted', query)
        return [records.Violation(**row) for row in answer['violations']], answer[
            'count'
        ]

    def inheritance(self, draft: Mapping[str, Any]) -> dict[str, Any]:
        """Return the resources whose tags a draft would pass on to, and their count."""
        path = f'{_TAGS}/inheritance'
        return self._transport.request('POST', path, self._scope, {'policy': draft})

    def compliance_share(self) -> dict[str, int]:
        return self._get('compliance/share', [])

    def usage_by_day(self, query: Query) -> records.Usage:
        return records.Usage.from_answer(
            self._get('usage/days', query), 'usage', 'warnings'
        )

    def usage_by_resource(self, query: Query) -> dict[str, Any]:
        return self._get('usage/resources', query)

    def _get(self, path: str, query: Query) -> Any:
        return self._transport.request('GET', f'{_TAGS}/{path}', [*query, *self._scope])
