"""A second region, which holds nothing and is listed first in the catalog."""

import contextlib
import json
import threading
from http import server
from urllib import parse

from oslo_utils import uuidutils

from nova_tags.sandbox import layout

# Before ours in the alphabet too.
NAME = 'Elsewhere'


class _Handler(server.BaseHTTPRequestHandler):
    def do_GET(self):
        last = parse.urlsplit(self.path).path.removesuffix('/detail').split('/')[-1]
        if uuidutils.is_uuid_like(last):
            status, body = 404, {'itemNotFound': {'code': 404, 'message': 'Not found'}}
        else:
            status, body = 200, {last.replace('-', '_'): []}
        self.send_response(status)
        self.send_header('Content-Type', 'application/json')
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_request(self, *outcome):
        self.server.requests.append(self.requestline)


class OtherRegion(server.ThreadingHTTPServer):
    def __init__(self):
        super().__init__((layout.HOST, 0), _Handler)
        self.requests = []

    @contextlib.contextmanager
    def running(self):
        with self:
            threading.Thread(target=self.serve_forever).start()
            try:
                yield self
            finally:
                self.shutdown()

    def enter_catalog(self, keystone):
        """List each service here, ahead of our own. The two share their Keystone."""
        keystone.create_region(id=NAME)
        for each in list(keystone.endpoints()):
            keystone.create_endpoint(
                service_id=each.service_id,
                interface=each.interface,
                url=each.url,
                region_id=each.region_id,
            )
        # Keystone promises no order, so move whichever of the twins it lists first.
        for service in keystone.get('/auth/catalog').json()['catalog']:
            firsts = {each['interface']: each for each in service['endpoints'][::-1]}
            for each in firsts.values():
                moved = {'region_id': NAME}
                if service['type'] != 'identity':
                    moved['url'] = f'http://{layout.HOST}:{self.server_port}'
                keystone.update_endpoint(each['id'], **moved)
