"""Servers get their tags in the call that makes them, and so never lack them."""

import contextlib
import copy
import re
from collections.abc import Collection, Generator
from typing import Any

import tenacity
from keystoneauth1 import exceptions as keystone_exceptions
from novaclient import exceptions as nova_exceptions

from heat_plugins.tagging import api, mixin, policies
from heat_plugins.tagging.declared import Tags
from nova_tags.client import api as client_api
from nova_tags.model import errors
from nova_tags.model.rules import Option

_PATH, _FIELD = '/servers', 'ec2_tags'


class BornTagged(mixin.Tagged):
    _http: '_Http | None' = None

    def begin_create(
        self, stock: mixin.Task, tags: Tags, options: Collection[Option]
    ) -> Generator[Any, None, bool]:
        # The write that follows meets the same failure, and reports it.
        with contextlib.suppress(Exception):
            self._http = _Http(self.context, self.keeper.with_automatic(tags), options)
        try:
            yield from super().begin_create(stock, tags, options)
        finally:
            http, self._http = self._http, None
        if http and http.has_tagged:
            self.keeper.note(http.tags)
        return bool(http and http.has_tagged)

    def client(self, name: str | None = None, version: Any = None) -> Any:
        stock = super().client(name, version)
        if self._http is None or name not in (None, 'nova'):
            return stock
        # Copies, since other resources share Nova's client.
        nova = copy.copy(stock)
        nova.servers = copy.copy(stock.servers)
        nova.servers.api, nova.client = nova, self._http
        self._http.stock = stock.client
        return nova


class _Http:
    """Stands in for novaclient's transport, which has no way to add to a request."""

    stock: Any = None
    has_tagged = False

    def __init__(self, context: Any, tags: Tags, options: Collection[Option]) -> None:
        self.tags = tags
        self._login = api.login(context)
        self._options = options

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stock, name)

    def post(self, url: str, body: Any = None, **more: Any) -> Any:
        if url != _PATH:
            return self.stock.post(url, body=body, **more)
        bodies = [{**body, 'server': {**body['server'], _FIELD: self.tags}}]
        if Option.REPORT in self._options:
            # No policy may stop a group from scaling while tags cannot be stored.
            bodies.append(body)
        cause = None
        for each in bodies:
            try:
                response, answer = self._post_as_heat(each)
            except keystone_exceptions.HttpError as error:
                # Keystone has refused Heat's own login.
                cause = cause or error
                continue
            if response.ok:
                # Nova's v2.0 drops a field that it does not know.
                is_ours = client_api.MARK_HEADER in response.headers
                self.has_tagged = is_ours and each is not body
                return response, answer
            refusal = nova_exceptions.from_response(response, answer, url, 'POST')
            if not _is_for_our_additions(refusal, answer):
                raise refusal
            cause = cause or refusal
            if refusal.code == 503:
                with contextlib.suppress(nova_exceptions.ClientException):
                    self._is_undone(body['server']['name'])
        response, answer = self.stock.post(url, body=body, raise_exc=False)
        if response.ok:
            return response, answer
        if cause and _reason(answer) == policies.ERROR:
            raise cause
        raise nova_exceptions.from_response(response, answer, url, 'POST')

    @tenacity.retry(
        retry=tenacity.retry_if_not_result(bool),
        wait=tenacity.wait_fixed(1),
        stop=tenacity.stop_after_delay(30),
        retry_error_callback=lambda _: False,
    )
    def _is_undone(self, name: str) -> bool:
        """A server whose tags could not be stored holds its ports until it is gone."""
        pattern = re.sub('[^a-zA-Z0-9]+', '.*', name)
        _, answer = self.stock.get('/servers/detail', params={'name': pattern})
        return all(e['OS-EXT-STS:task_state'] != 'deleting' for e in answer['servers'])

    def _post_as_heat(self, body: Any) -> Any:
        headers = {client_api.OPTIONS_HEADER: ', '.join(self._options)}
        return self.stock.post(
            _PATH, body=body, headers=headers, auth=self._login, raise_exc=False
        )


def _is_for_our_additions(refusal: Any, answer: Any) -> bool:
    """Tell whether no server was made, but one may be without them."""
    if reason := _reason(answer):
        return reason not in (policies.ERROR, errors.PartlyDone.reason)
    is_unknown_field = refusal.code == 400 and _FIELD in str(refusal)
    return is_unknown_field or refusal.code in (401, 413)


def _reason(answer: Any) -> str | None:
    """Only the tag API's own refusals have one."""
    with contextlib.suppress(AttributeError, ValueError):
        (fault,) = answer.values()
        return fault.get('reason')
    return None
