"""The paste app that Prometheus scrapes."""

import contextlib
from typing import Any

import webob
import webob.dec
from oslo_config import cfg

from nova_tags import conf as options
from nova_tags import metrics
from nova_tags.model import errors, times
from nova_tags.model.job_runs import LastRun
from nova_tags.service import wiring


@webob.dec.wsgify
def _scrape(request: webob.Request) -> webob.Response:
    if not (directory := cfg.CONF[options.GROUP].metrics_directory):
        text = 'Metrics are off: set [ec2_tags] metrics_directory.\n'
        return webob.Response(text, 404, content_type='text/plain')
    runs: list[LastRun] = []
    now = times.now()
    # The other figures matter most while the tag database is down.
    with contextlib.suppress(errors.Unavailable):
        runs, now = wiring.from_nova_conf().job_runs.last_runs()
    figures = metrics.exposition(directory, runs, now)
    return webob.Response(figures, content_type='text/plain; version=0.0.4')


def app_factory(global_conf: Any, **local_conf: str) -> Any:
    options.register(cfg.CONF)
    return _scrape
