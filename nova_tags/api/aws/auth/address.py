"""The host and the path that the client signed, which proxies change."""

from urllib import parse

import webob
from oslo_config import cfg

from nova_tags import conf as options


def restore(request: webob.Request, conf: cfg.ConfigOpts) -> None:
    """Finish the work of http_proxy_to_wsgi, which copies a header's text as it is."""
    if public := conf[options.GROUP].public_endpoint:
        url = parse.urlsplit(public)
        request.host, request.script_name = url.netloc, url.path.rstrip('/')
        return
    host = request.host
    says_host = (
        'host=' in request.headers.get('Forwarded', '').partition(',')[0].lower()
    )
    trusts_proxy = options.given(
        conf, 'enable_proxy_headers_parsing', 'oslo_middleware'
    )
    if trusts_proxy and not says_host:
        host = request.headers.get('X-Forwarded-Host') or host
    # Each proxy adds one, so the client's is the first.
    request.host = host.partition(',')[0].strip().strip('"')
