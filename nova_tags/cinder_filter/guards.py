"""Refuses the requests to Cinder that a guard denies."""

from wsgiref.types import WSGIApplication

import webob

from nova_tags.cinder_filter import guarded_calls
from nova_tags.cinder_filter.nova_api import NotInstalled, TagApi
from nova_tags.model import errors, paging
from nova_tags.service.bound_projects import BoundProjects


def check(
    request: webob.Request,
    call: guarded_calls.Call,
    cinder: WSGIApplication,
    bound: BoundProjects,
    api: TagApi,
) -> None:
    context = request.environ['cinder.context']
    if bound.is_surely_unguarded(None if context.is_admin else context.project_id):
        return
    found = guarded_calls.Search(request, call, cinder).resources()
    in_doubt = [key for key in found if not bound.is_surely_unguarded(key.project_id)]
    for batch in paging.batches(in_doubt, paging.BATCH_SIZE):
        resources = [
            {'project_id': project_id, 'type': type_name, 'id': uuid}
            for project_id, type_name, uuid in batch
        ]
        try:
            refusals = api.post('guards', {'resources': resources})['refusals']
        except NotInstalled:
            return
        except errors.Unavailable:
            if any(bound.may_be_guarded(key.project_id) for key in batch):
                raise
            continue
        if refusals:
            raise errors.Guarded(refusals[0]['message'])
