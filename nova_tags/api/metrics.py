"""The paste app that Prometheus scrapes."""

from typing import Any

import webob
import webob.dec
from oslo_config import cfg

from nova_tags import conf as options
from nova_tags import metrics


@webob.dec.wsgify
def _scrape(request: webob.Request) -> webob.Response:
    if not (directory := cfg.CONF[options.GROUP].metrics_directory):
        text = 'Metrics are off: set [ec2_tags] metrics_directory.\n'
        return webob.Response(text, 404, content_type='text/plain')
    return webob.Response(
        metrics.exposition(directory), content_type='text/plain; version=0.0.4'
    )


def app_factory(global_conf: Any, **local_conf: str) -> Any:
    options.register(cfg.CONF)
    return _scrape
