"""Puts a server's tags into the request that creates it, so it never lacks them."""

import copy
from collections.abc import Collection
from typing import Any, NamedTuple

import tenacity
from keystoneauth1 import exceptions as keystone_exceptions
from novaclient import exceptions as nova_exceptions

from heat_plugins.engine import events
from heat_plugins.tagging import api, server_cache
from nova_tags.model import errors, protocol, rules
from nova_tags.model.records import Tags
from nova_tags.model.rules import Option

_PATH = '/servers'


class _Answer(NamedTuple):
    """Nova's answer, as novaclient's transport returns it."""

    response: Any
    body: Any

    @property
    def error(self) -> Exception:
        return nova_exceptions.from_response(self.response, self.body, _PATH, 'POST')

    @property
    def reason(self) -> str | None:
        """Only the tag API's own refusals have a reason."""
        fault = protocol.parse_fault(self.body)
        return fault.reason if fault else None

    @property
    def refuses_service_token(self) -> bool:
        return api.is_service_token_refusal(self.response.status_code, self.reason)

    @property
    def may_pass_without_tags(self) -> bool:
        """Whether no server was created, but one may be if it has no tags."""
        if self.response.ok:
            return False
        if self.reason:
            return self.reason not in (
                errors.PolicyViolation.reason,
                errors.PartlyDone.reason,
            )
        status = self.response.status_code
        is_unknown_field = status == 400 and protocol.SERVER_TAGS_FIELD in str(
            self.error
        )
        return is_unknown_field or status == 413

    @property
    def confirms_tags(self) -> bool:
        # Nova's v2.0 drops a field that it does not know.
        headers = self.response.headers
        is_ours = protocol.MARK_HEADER in headers
        return self.response.ok and is_ours and 'Warning' not in headers


class TaggingTransport:
    """Stands in for novaclient's transport, which has no way to add to a request."""

    def __init__(self, context: Any, tags: Tags, options: Collection[Option]) -> None:
        self._tags = tags
        self._options = options
        self._context = context
        self._stock: Any = None
        # The tags that the request has set, if it has set them all.
        self.written: Tags | None = None

    def wrap(self, nova: Any) -> Any:
        """Return a copy of Nova's client that sends through this transport."""
        self._stock = nova.client
        # Copies, since other resources share the client.
        wrapped = copy.copy(nova)
        wrapped.servers = copy.copy(nova.servers)
        wrapped.servers.api, wrapped.client = wrapped, self
        return wrapped

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stock, name)

    def post(self, url: str, body: Any = None, **more: Any) -> Any:
        if url != _PATH:
            return self._stock.post(url, body=body, **more)
        answer = self._create(body)
        if not answer.response.ok:
            raise answer.error
        return answer

    def _create(self, body: Any) -> _Answer:
        answer = self._post_as_service(_with_tags(body, self._tags))
        has_service_role = answer is not None
        if answer is None:
            user_tags = {
                key: value
                for key, value in self._tags.items()
                if not rules.is_reserved(key)
            }
            answer = self._post(_with_tags(body, user_tags))
        elif answer.confirms_tags:
            self.written = self._tags
        if not answer.may_pass_without_tags:
            return answer

        if answer.response.status_code == 503:
            problem = 'The deletion of the refused server could not be awaited'
            with events.ignore_expected(problem, nova_exceptions.ClientException):
                self._wait_until_deleted(body['server']['name'])
        untagged = None
        if has_service_role and Option.REPORT in self._options:
            # No policy may stop a group from scaling while tags cannot be stored.
            untagged = self._post_as_service(body)
        untagged = untagged or self._post(body)
        # If a policy needs the tags, the first answer has the real cause.
        return answer if untagged.reason == errors.PolicyViolation.reason else untagged

    def _post(self, body: Any, **more: Any) -> _Answer:
        return _Answer(*self._stock.post(_PATH, body=body, raise_exc=False, **more))

    def _post_as_service(self, body: Any) -> _Answer | None:
        """Return None if the service token is refused."""
        headers = {protocol.OPTIONS_HEADER: ', '.join(self._options)}
        login = api.with_service_token(self._context)
        try:
            answer = self._post(body, headers=headers, auth=login)
        except keystone_exceptions.HttpError as error:
            events.log_error("Keystone has refused Heat's own login", error)
            return None
        return None if answer.refuses_service_token else answer

    @tenacity.retry(
        retry=tenacity.retry_if_not_result(bool),
        wait=tenacity.wait_fixed(1),
        stop=tenacity.stop_after_delay(30),
        retry_error_callback=lambda _: False,
    )
    def _wait_until_deleted(self, name: str) -> bool:
        """A server whose tags could not be stored holds its ports until it is gone."""
        pattern = server_cache.name_pattern(name)
        _, body = self._stock.get('/servers/detail', params={'name': pattern})
        states = [server['OS-EXT-STS:task_state'] for server in body['servers']]
        return 'deleting' not in states


def _with_tags(body: Any, tags: Tags) -> Any:
    return {**body, 'server': {**body['server'], protocol.SERVER_TAGS_FIELD: tags}}
