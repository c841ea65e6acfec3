"""Replays the exchanges in docs/native-api.md."""

import json
import re

from tests.support import REPOSITORY
from tests.support.cloud import ec2_id

PAGE = REPOSITORY / 'docs' / 'native-api.md'
EXCHANGE = re.compile(r'```http\n(\w+) (\S+)\n(.*?)\n?\n(\d{3})\n(.*?)```', re.S)


def elided_like(expected, actual):
    """Return ``actual`` with "..." wherever the page has that."""
    if expected == '...':
        return expected
    if isinstance(expected, dict) and isinstance(actual, dict):
        return {
            key: elided_like(expected.get(key), each) for key, each in actual.items()
        }
    if (
        isinstance(expected, list)
        and isinstance(actual, list)
        and len(expected) == len(actual)
    ):
        return list(map(elided_like, expected, actual))
    return actual


def test_every_exchange_on_the_page(cloud, project):
    real = [
        *(project.create_server(name=name) for name in ('web', 'db')),
        cloud.image,
        cloud.flavor,
    ]
    text = PAGE.read_text().replace('9' * 32, project.project_id)
    for digit, resource in zip('1234', real, strict=True):
        sample = 'xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx'.replace('x', digit)
        text = text.replace(sample, resource).replace(ec2_id(sample), ec2_id(resource))

    exchanges = EXCHANGE.findall(text)
    assert len(exchanges) == text.count('```http') > 0
    for method, path, body, status, answer in exchanges:
        response = project.compute.request(
            path, method, json=json.loads(body or 'null')
        )
        assert response.status_code == int(status), response.text
        expected = json.loads(answer or 'null')
        assert elided_like(expected, json.loads(response.text or 'null')) == expected
