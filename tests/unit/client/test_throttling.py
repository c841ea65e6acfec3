from unittest import mock

import pytest
import requests

from nova_tags import client
from nova_tags.model import protocol


def answer(status, **headers):
    made = requests.Response()
    made.status_code, made._content = status, b'{}'
    made.headers.update({protocol.MARK_HEADER: '1', **headers})
    return made


@pytest.fixture
def slept():
    with mock.patch('time.sleep') as sleep:
        yield sleep


def test_the_client_waits_as_it_is_asked(slept):
    answers = [answer(429, **{'Retry-After': '3'}), answer(429), answer(200)]
    assert client.Client(mock.Mock(request=mock.Mock(side_effect=answers))).info() == {}
    assert slept.call_args_list == [mock.call(3), mock.call(1)]


def test_but_not_without_end(slept):
    compute = mock.Mock(request=lambda *_, **__: answer(429, **{'Retry-After': '20'}))
    with pytest.raises(client.Unavailable):
        client.Client(compute).info()
    assert slept.call_args_list == [mock.call(20)]
