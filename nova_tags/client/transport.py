"""Sends the native API's requests, follows its pages and raises its errors."""

import contextlib
import dataclasses
import json
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import IO, Any, Self
from urllib import parse

import requests
from keystoneauth1 import adapter
from keystoneauth1 import exceptions as keystone_exceptions

from nova_tags.client import exceptions, records
from nova_tags.model import protocol

# In all, for one request that is throttled.
_MAX_RETRY_SECONDS = 30
_CHUNK_BYTES = 2**16

Query = Sequence[tuple[str, str]]


@dataclasses.dataclass(frozen=True)
class Transport:
    compute: adapter.Adapter
    timeout: float | None = None
    headers: Mapping[str, str] = dataclasses.field(default_factory=dict)
    # With one, a list holds only that page.
    window: records.Window | None = None

    def with_header(self, name: str, value: str) -> Self:
        return dataclasses.replace(self, headers={**self.headers, name: value})

    def with_window(self, window: records.Window) -> Self:
        return dataclasses.replace(self, window=window)

    def request(
        self, method: str, path: str, query: Query = (), body: Any = None
    ) -> Any:
        response = self._send(method, path, query, body)
        return response.json() if response.content else None

    def download(
        self, method: str, path: str, query: Query, file: IO[bytes], body: Any = None
    ) -> str:
        """Copy an answer to a file, and return the name that the API suggests."""
        with self._send(method, path, query, body, stream=True, log=False) as response:
            try:
                file.writelines(response.iter_content(_CHUNK_BYTES))
            except requests.RequestException as error:
                raise exceptions.Unavailable(
                    f'The download broke off: {error}'
                ) from error
            return response.headers['Content-Disposition'].split('"')[1]

    def _send(
        self, method: str, path: str, query: Query, body: Any, **options: Any
    ) -> Any:
        options |= {'headers': dict(self.headers), 'raise_exc': False}
        if self.timeout:
            options['timeout'] = self.timeout
        if body is not None:
            options['data'] = encode(body)
            options['headers']['Content-Type'] = 'application/json'
        url = path
        if query:
            url += '?' + parse.urlencode(query, errors='surrogateescape')
        try:
            response = self._send_with_retries(method, url, options)
        except keystone_exceptions.HttpError as error:
            raise _error(error.http_status, f'Keystone: {error}') from error
        except keystone_exceptions.ClientException as error:
            raise exceptions.Unavailable(str(error)) from error
        _raise_for_status(response)
        return response

    def paginate(
        self, path: str, collection: str, query: Query, body: Any = None
    ) -> Iterator[Any]:
        method = 'GET' if body is None else 'POST'
        marker = None
        if self.window:
            query = [*query, ('limit', str(self.window.limit))]
            marker = self.window.marker
        while True:
            page_query = query if marker is None else [*query, ('marker', marker)]
            page = self.request(method, path, page_query, body)
            yield from page[collection]
            marker = protocol.next_marker(page, collection)
            if self.window:
                self.window.next_marker = marker
            if self.window or marker is None:
                return

    def _send_with_retries(
        self, method: str, url: str, options: Mapping[str, Any]
    ) -> Any:
        # keystoneauth's retries limit the tries, but not how long Retry-After can be.
        seconds_left = _MAX_RETRY_SECONDS
        while True:
            response = self.compute.request(url, method, **options)
            if response.status_code != 429:
                return response
            retry_after = response.headers.get('Retry-After', '')
            delay = max(1, int(retry_after)) if retry_after.isdecimal() else 1
            if delay > seconds_left:
                return response
            time.sleep(delay)
            seconds_left -= delay


def encode(body: Any) -> bytes:
    # Escaped as ASCII, a full set of tags would be past Nova's size limit.
    text = json.dumps(body, ensure_ascii=False, separators=(',', ':'))
    return text.encode(errors='backslashreplace')


def _raise_for_status(response: Any) -> None:
    status = response.status_code
    # Stock Nova ignores our parameters or, from microversion 2.75, refuses them.
    if protocol.MARK_HEADER not in response.headers and status in (200, 400, 404):
        raise exceptions.NotInstalled(
            "This cloud's compute API does not have the nova-tags extension.", status
        )
    if response.ok:
        return
    fault = None
    with contextlib.suppress(ValueError):
        fault = protocol.parse_fault(response.json())
    if fault is None:
        raise _error(status, f'The compute API answered {status} {response.reason}')
    raise _error(status, fault.message, fault.reason)


def _error(
    status: int, message: str, reason: str | None = None
) -> exceptions.ClientError:
    error: exceptions.ClientError
    if status >= 500 or status == 429:
        error = exceptions.Unavailable(message)
        error.names_service = reason is not None
    elif status == 404:
        error = exceptions.NotFound(message, status)
    else:
        error = exceptions.Refused(message, status)
    error.reason = reason or error.reason
    return error
