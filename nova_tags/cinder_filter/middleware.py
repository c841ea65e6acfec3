"""Tags new volumes, snapshots and backups, follows their metadata, and guards them.

A request with a service token is passed on untouched. It may come from nova-api, whose
thread is then waiting, and what a service creates for a user is never refused.
nova-api has checked the guards of whatever Nova deletes.
"""

import functools
import json
import threading
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

import tenacity
import webob
from oslo_config import cfg
from oslo_log import log

from nova_tags import conf as options
from nova_tags import faults
from nova_tags.backends import cloud
from nova_tags.cinder_filter import guarded_calls, guards, nova_api, routes
from nova_tags.cinder_filter.exchange import Exchange, texts_of
from nova_tags.cinder_filter.nova_api import NotInstalled, Refused, TagApi
from nova_tags.cinder_filter.retries import Retries
from nova_tags.model import errors, protocol, resource_types
from nova_tags.service.bound_projects import BoundProjects

LOG = log.getLogger(__name__)

_NEW, _METADATA = 'cinder-resources', 'cinder-metadata'
_WRITTEN_LATER = 'The tags could not be written yet, and will be written later'


class TagFilter:
    def __init__(self, conf: cfg.ConfigOpts, application: WSGIApplication) -> None:
        self._application = application
        self._connections = cloud.Cloud(conf)
        roles = options.given(conf, 'service_token_roles', options.AUTHTOKEN_GROUP)
        self._service_roles = set(roles or ['service'])
        # Connections of its own, so that the requests' limits do not hold it up.
        source = nova_api.BoundProjectsSource(cloud.Cloud(conf))
        spool = Path(conf[options.GROUP].spool_directory)
        self.bound = BoundProjects(lambda: source, spool, service=resource_types.CINDER)
        self.retries = Retries()

    def start_tasks(self) -> None:
        self.bound.task.ensure_started()
        self.retries.task.ensure_started()

    def __call__(
        self, environ: WSGIEnvironment, start_response: StartResponse
    ) -> Iterable[bytes]:
        self.start_tasks()
        route, call = routes.find(environ), guarded_calls.find(environ)
        if not ((route or call) and self._is_from_user(environ)):
            return self._application(environ, start_response)
        request, context = webob.Request(environ), environ['cinder.context']
        token = environ['keystone.token_auth'].user
        api = TagApi(self._connections, token, context.global_id)
        try:
            if call:
                guards.check(request, call, self._application, self.bound, api)
            # A service's own resources need no tags.
            is_tagged = context.project_id and self._service_roles.isdisjoint(
                context.roles
            )
            if not (route and is_tagged):
                return self._application(environ, start_response)
            exchange = Exchange(request, route, self._application)
            if route.resource_id:
                response = self._change_metadata(exchange, api, route.resource_id)
            else:
                response = self._create(exchange, api)
        except Refused as error:
            response = faults.fault(error.status, error.reason or '', str(error))
        except errors.TagError as error:
            response = faults.refusal(error)
        return response(environ, start_response)

    def _is_from_user(self, environ: WSGIEnvironment) -> bool:
        context = environ.get('cinder.context')
        if 'keystone.token_auth' not in environ or not context:
            return False
        return self._service_roles.isdisjoint(context.service_roles)

    def _create(self, exchange: Exchange, api: TagApi) -> webob.Response:
        type_name = exchange.type_name
        parent_id = exchange.field_of_body(type_name, 'volume_id')
        new = {
            'resource_type': type_name,
            'metadata': texts_of(exchange.field_of_body(type_name, 'metadata')),
            'tags': _tags_in_header(exchange.request),
            'parent_id': parent_id if isinstance(parent_id, str) else None,
        }
        has_tags, is_bound = self._admit(exchange, api, new)
        response = exchange.forward()
        if response.status_code != 202 or has_tags is False:
            return response
        created = response.json_body[type_name]
        new |= {'resource_id': created['id'], 'name': created.get('name')}
        write = functools.partial(api.post, _NEW, new)
        if has_tags is None:
            self._write_later(response, write)
            return response
        try:
            write()
        except NotInstalled:
            LOG.error('A nova-api of another release has not written the tags')
        except (Refused, errors.Unavailable) as error:
            # The user is told that the request failed, so it must leave nothing.
            must_undo = is_bound or isinstance(error, Refused)
            if must_undo and _delete_once_created(exchange, created['id']):
                raise
            LOG.error(
                'The new %s %s lacks its tags: %r', type_name, created['id'], error
            )
            self._write_later(response, write)
        return response

    def _admit(
        self, exchange: Exchange, api: TagApi, new: dict[str, Any]
    ) -> tuple[bool | None, bool]:
        """Return whether it gets tags, or None if that is not known, and if it must."""
        may_be_bound = self.bound.may_be_bound(
            exchange.context.project_id, exchange.type_name
        )
        # Even a project that is not bound may have a policy that passes tags on.
        may_have_tags = bool(new['metadata'] or new['tags'] or new['parent_id'])
        if self.bound.is_current and not (may_be_bound or may_have_tags):
            return False, False
        if self.bound.database_is_down and not may_be_bound:
            return (None if may_have_tags else False), False
        try:
            answer = api.post(_NEW, new)
        except NotInstalled:
            return False, False
        except errors.Unavailable:
            if may_be_bound:
                raise
            return (None if may_have_tags else False), False
        return answer['has_tags'], answer['is_bound']

    def _change_metadata(
        self, exchange: Exchange, api: TagApi, resource_id: str
    ) -> webob.Response:
        """Only a policy fails such a call. In an outage, the tags follow later."""
        given = _given_metadata(exchange)
        is_about_metadata = exchange.route.is_metadata_path or given is not None
        if not (is_about_metadata and (record := exchange.show(resource_id))):
            return exchange.forward()
        before = texts_of(record.get('metadata'))
        owner = record.get(exchange.route.collection.owner_field)
        change = {
            'project_id': owner or exchange.context.project_id,
            'resource_type': exchange.type_name,
            'resource_id': record['id'],
            'name': record.get('name'),
            'before': before,
        }
        is_down = self.bound.database_is_down
        expected = before | texts_of(given)
        if expected != before and not is_down:
            try:
                api.post(_METADATA, change | {'after': expected, 'dry_run': True})
            except Refused as error:
                if error.reason in (
                    errors.PolicyViolation.reason,
                    errors.ProtectedKey.reason,
                ):
                    raise
            except errors.Unavailable:
                is_down = True
            except NotInstalled:
                return exchange.forward()
        response = exchange.forward()
        if response.status_code >= 300 or not (record := exchange.show(resource_id)):
            return response
        after = texts_of(record.get('metadata'))
        write = functools.partial(api.post, _METADATA, change | {'after': after})
        if after != before and is_down:
            self._write_later(response, write)
        elif after != before:
            self._follow(response, write)
        return response

    def _follow(self, response: webob.Response, write: Callable[[], Any]) -> None:
        try:
            faults.add_warnings(response, write()['warnings'])
        except Refused as error:
            faults.add_warnings(
                response, [f'The tags did not follow the metadata: {error}']
            )
        except errors.Unavailable:
            self._write_later(response, write)
        except NotInstalled:
            LOG.debug('Nova does not have nova-tags')

    def _write_later(self, response: webob.Response, write: Callable[[], Any]) -> None:
        self.retries.add(write)
        faults.add_warnings(response, [_WRITTEN_LATER])


def _tags_in_header(request: webob.Request) -> dict[str, str]:
    try:
        tags = json.loads(request.headers.get(protocol.NEW_TAGS_HEADER, '{}'))
    except (ValueError, RecursionError):
        tags = None
    if texts_of(tags) != tags:
        raise errors.InvalidInput(
            f'{protocol.NEW_TAGS_HEADER} must be a JSON object of texts'
        )
    return tags


def _given_metadata(exchange: Exchange) -> Any:
    if not exchange.route.is_metadata_path:
        return exchange.field_of_body(exchange.type_name, 'metadata')
    return exchange.field_of_body('metadata') or exchange.field_of_body('meta')


@tenacity.retry(
    retry=tenacity.retry_if_not_result(bool),
    wait=tenacity.wait_exponential(multiplier=0.25, max=1.5),
    stop=tenacity.stop_after_attempt(8),
    retry_error_callback=lambda _: False,
)
def _delete_once_created(exchange: Exchange, resource_id: str) -> bool:
    """Cinder deletes nothing that it is still creating."""
    return exchange.delete(resource_id)


def filter_factory(global_conf: Any, **local_conf: str) -> Callable[..., TagFilter]:
    def wrap(application: WSGIApplication) -> TagFilter:
        cfg.CONF.register_opts(options.SHARED_OPTIONS, options.GROUP)
        tag_filter = TagFilter(cfg.CONF, application)
        # In the background, since Cinder must start while Keystone or Nova is down.
        threading.Thread(target=tag_filter.start_tasks, daemon=True).start()
        return tag_filter

    return wrap
