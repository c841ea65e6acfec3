"""Changes of ``/servers/{id}/tags``: Nova makes them, and the server's tags follow."""

import contextlib
import json
from wsgiref.types import WSGIApplication

import webob
from oslo_log import log

from nova_tags import faults
from nova_tags.model import errors
from nova_tags.model.string_tags import StringChange
from nova_tags.providers.caller import Caller
from nova_tags.service import Service

LOG = log.getLogger(__name__)


def change(
    service: Service,
    request: webob.Request,
    caller: Caller,
    server_id: str,
    string: str | None,
    nova: WSGIApplication,
) -> webob.Response:
    """``string`` is the one that the path names, if it names one."""
    try:
        server = service.string_tags.find_server(caller, server_id)
        before = service.string_tags.strings_of(server) if server else set()
    except errors.Unavailable:
        # These are Nova's own databases, so Nova has its own answer to that.
        server = None
    if not server:
        return request.get_response(nova)
    follow, blank_request = service.string_tags.follow, request.copy_get()

    expected = StringChange.between(before, _expected_strings(request, before, string))
    if expected.added:
        try:
            follow(caller, server, expected, dry_run=True)
        except errors.TagError as error:
            if service.string_tags.must_refuse(caller, server, expected, error):
                raise

    response = request.get_response(nova)
    if response.status_code >= 300:
        return response
    made, warnings = expected, []
    try:
        made = StringChange.between(before, service.string_tags.strings_of(server))
        if not made.is_empty:
            follow(caller, server, made, dry_run=False)
    except errors.TagError as error:
        if service.string_tags.must_refuse(caller, server, made, error):
            _restore(blank_request, nova, server_id, before, error)
            raise
        LOG.warning('The tags of %s did not follow its strings: %r', server_id, error)
        is_outage = isinstance(error, errors.Unavailable)
        if is_outage and service.string_tags.follow_later(caller, server, before):
            warning = 'The tags could not follow the string tags yet, and will later'
        else:
            warning = f'The tags did not follow the string tags: {error}'
        warnings.append(warning)
    faults.add_warnings(response, [*warnings, *made.warnings])
    return response


def _expected_strings(
    request: webob.Request, before: set[str], string: str | None
) -> set[str]:
    """Only additions can be refused. A body that is not valid is Nova's to refuse."""
    if request.method == 'PUT' and string is not None:
        return before | {string}
    with contextlib.suppress(ValueError, LookupError, TypeError, RecursionError):
        return {
            string for string in json.loads(request.body)['tags'] if type(string) is str
        }
    return before


def _restore(
    request: webob.Request,
    nova: WSGIApplication,
    server_id: str,
    strings: set[str],
    cause: errors.TagError,
) -> None:
    request.method, request.query_string = 'PUT', ''
    request.path_info = f'/servers/{server_id}/tags'
    request.content_type = 'application/json'
    request.json_body = {'tags': sorted(strings)}
    if request.get_response(nova).status_code != 200:
        raise errors.PartlyDone(
            f'The string tags were changed, but the tags did not follow: {cause}'
        ) from cause
