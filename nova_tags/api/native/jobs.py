"""The handler that shows how the agent's jobs have run."""

import webob

from nova_tags import policy
from nova_tags.api.native import wire
from nova_tags.model import job_runs, times
from nova_tags.providers.caller import Caller
from nova_tags.service import Service


def index(service: Service, request: webob.Request, caller: Caller) -> webob.Response:
    wire.known_query(request, [])
    service.access.require(caller, policy.READ_JOBS)
    runs, now = service.job_runs.last_runs()
    rows = [
        {
            'name': run.name,
            'interval': run.run_interval,
            'started_at': run.started_at and times.text(run.started_at),
            'succeeded_at': run.succeeded_at and times.text(run.succeeded_at),
            'has_failed': bool(run.has_failed),
            'is_overdue': run.is_overdue(now),
            'summary': run.summary,
        }
        for run in runs
    ]
    has_filter = job_runs.CINDER_FILTER in service.job_runs.running()
    return wire.answer({'jobs': rows, 'cinder_filter': has_filter})
