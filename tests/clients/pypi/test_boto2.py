import os
import sys
from unittest import mock

import pytest

from tests.clients import support


@pytest.fixture
def ec2(shell):
    with mock.patch.dict(os.environ, shell.environment, clear=True):
        # boto reads ~/.boto as it is imported.
        import boto

        yield boto.connect_ec2_endpoint(os.environ['AWS_ENDPOINT_URL'])


def test_recipe_tags_the_web_servers(shell, fleet):
    result = shell.run(sys.executable, support.RECIPES / 'with_boto2.py')

    assert fleet.backups == fleet.on_web('daily')
    assert support.two_columns(result.stdout) == fleet.on_web('daily')


def test_tags_are_written_read_and_removed(ec2, server):
    assert ec2.create_tags([server.id], support.AWKWARD_TAGS)
    assert server.tags == support.AWKWARD_TAGS

    assert {t.name: t.value for t in ec2.get_all_tags()} == support.AWKWARD_TAGS
    (instance,) = ec2.get_only_instances([server.id])
    assert (instance.state, instance.tags) == ('running', support.AWKWARD_TAGS)

    instance.remove_tag('città')
    instance.remove_tag('cost centre', 'another value')
    instance.remove_tag('empty', '')
    assert list(server.tags) == ['cost centre']


def test_tag_of_none_is_stored_empty(ec2, server):
    ec2.create_tags([server.id], {'flag': None})

    assert server.tags == {'flag': ''}


def test_refusal_is_raised_with_its_code(ec2, server):
    with pytest.raises(ec2.ResponseError) as caught:
        ec2.create_tags([server.id], {'good': 'a', 'aws:bad': 'b'})

    assert caught.value.error_code == 'InvalidParameterValue'
    assert server.tags == {}
