"""The filter's calls to nova-api, none of which makes nova-api call Cinder."""

import contextlib
import dataclasses
from collections.abc import Mapping
from typing import Any
from urllib import parse

from keystoneauth1 import access
from oslo_context import context

from nova_tags.backends import cloud, remote, services
from nova_tags.model import errors, protocol
from nova_tags.model.policies import Policy

# cinder.conf describes Nova in a group of that name.
_NOVA = dataclasses.replace(services.NOVA, groups=('nova',))
# In the copy of the bound projects, all policies share one revision.
_ALL_OWNERS = ''


class Refused(Exception):
    """nova-api has refused the tags, in words that are meant for the user."""

    def __init__(self, status: int, fault: protocol.Fault) -> None:
        super().__init__(fault.message)
        self.status = status
        self.reason = fault.reason


class TokenRefused(errors.Unavailable):
    """nova-api does not take the user's token, although Cinder has."""


class NotInstalled(Exception):
    """The cloud has no Nova, or no nova-tags of this release in it."""


class TagApi:
    """For one of Cinder's requests, as its user."""

    def __init__(
        self, connections: cloud.Cloud, token: access.AccessInfo, request_id: str
    ) -> None:
        self._connections = connections
        self._token = token
        self._request_id = request_id

    def post(self, path: str, body: Mapping[str, Any]) -> dict[str, Any]:
        """Each of these requests is safe to repeat."""
        budget = self._connections.budget()
        nova = remote.Remote(self._connections, self._token, self._request_id, budget)
        if nova.catalog_lacks(_NOVA):
            raise NotInstalled
        try:
            return nova.change(
                _NOVA, 'POST', f'/os-ec2-tags/{path}', dict(body), is_repeatable=True
            )
        except errors.PartlyDone as error:
            raise errors.Unavailable('The tag API') from error
        except remote.RequestRejected as rejection:
            fault = None
            with contextlib.suppress(ValueError):
                fault = protocol.parse_fault(rejection.response.json())
            if fault and rejection.status == 404:
                raise NotInstalled from None
            if rejection.status == 401:
                raise TokenRefused('The tag API') from None
            if fault and fault.reason and rejection.status != 429:
                raise Refused(rejection.status, fault) from None
            raise errors.Unavailable('The tag API') from rejection


class BoundProjectsSource:
    """Reads, as Cinder's service user, whom the enforced policies bind."""

    def __init__(self, connections: cloud.Cloud) -> None:
        self._connections = connections

    def changed_since(
        self, known: Mapping[str, str]
    ) -> dict[str, tuple[str, list[Policy]]]:
        connections = self._connections
        if not connections.login:
            raise errors.Unavailable("Cinder's own login")
        request_id = context.generate_request_id()
        nova = remote.Remote(
            connections, connections.login, request_id, connections.budget()
        )
        query = parse.urlencode({'revision': known.get(_ALL_OWNERS, 'none')})
        answer = None
        try:
            if nova.catalog_lacks(_NOVA):
                # Cinder may start before Nova is registered, and a token's catalog
                # never changes.
                connections.login.invalidate()
            else:
                answer = nova.probe(_NOVA, f'/os-ec2-bound-projects?{query}')
        except errors.Forbidden as error:
            raise errors.Unavailable('The list of bound projects') from error
        # Without nova-tags in Nova, no project is bound.
        answer = answer or {'revision': 'none', 'policies': []}
        if answer['policies'] is None:
            return {}
        return {
            _ALL_OWNERS: (
                answer['revision'],
                list(map(Policy.from_view, answer['policies'])),
            )
        }

    def was_never_created(self) -> bool:
        return False
