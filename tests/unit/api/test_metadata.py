"""The filter's own failures. tests/functional has it in front of the real Nova."""

from unittest import mock

import pytest
import webob
import webob.dec

from nova_tags.api.metadata import middleware


@webob.dec.wsgify
def application(request):
    if request.path_info.endswith('.json'):
        return webob.Response(json_body={'uuid': 'u', 'project_id': 'p'})
    return webob.Response('hostname')


@pytest.mark.parametrize('fails_to', ['start', 'read'])
def test_our_failure_takes_only_the_tags_away(fails_to, monkeypatch, caplog):
    broken = mock.Mock(side_effect=RuntimeError('the cause'))
    service = mock.Mock(**{'guest_access.tags_seen_by': broken})
    build = broken if fails_to == 'start' else lambda: service
    monkeypatch.setattr(middleware.wiring, 'from_nova_conf', build)
    filtered = middleware.filter_factory({})(application)

    def get(path):
        return webob.Request.blank(f'/latest/meta-data/{path}').get_response(filtered)

    assert get('tags/instance').status_code == 503
    assert get('').text == get('hostname').text == 'hostname'
    assert 'the cause' in caplog.text
