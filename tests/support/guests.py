"""A guest's requests to the sandbox's metadata API."""

import hashlib
import hmac

import requests

from nova_tags.sandbox import layout


class Guest:
    def __init__(self, owner, server):
        self.server = server
        self._url = owner.cloud.sandbox.url('metadata')
        signature = hmac.new(layout.PASSWORD.encode(), server.encode(), hashlib.sha256)
        # What Neutron's metadata proxy adds.
        self._headers = {
            'X-Instance-ID': server,
            'X-Tenant-ID': owner.project_id,
            'X-Instance-ID-Signature': signature.hexdigest(),
            'X-Forwarded-For': '10.128.0.9',
        }

    def get(self, path, headers=None):
        headers = self._headers | (headers or {})
        return requests.get(self._url + path, headers=headers, timeout=60)

    def read(self, path):
        response = self.get(path)
        assert response.status_code == 200, response.text
        return response.text
