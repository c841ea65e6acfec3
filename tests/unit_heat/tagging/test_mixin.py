"""A tagged resource in Heat's engine, with a tag API that is held in memory."""

import logging
from unittest import mock

import pytest
from heat.engine import resource, resources, scheduler

from heat_plugins import catalog
from heat_plugins.tagging import api, mixin, policies
from heat_plugins.tagging.tagged_type import TaggedType
from nova_tags import client
from nova_tags.model import protocol
from tests.support import engine


class Stock(resource.Resource):
    """Ready at the third poll."""

    properties_schema = {}

    def handle_create(self):
        self.steps = ['create']
        self.seen = dict(self.properties.data)
        self.resource_id = 'id'

    def check_create_complete(self, progress):
        self.steps.append('poll')
        return self.steps.count('poll') == 3


class Thing(mixin.TagsMixin, Stock):
    tagged_type = TaggedType(Stock, 'volume', 'ec2_tags')
    properties_schema = tagged_type.added_properties


@pytest.fixture
def tag_api(monkeypatch):
    fake = mock.Mock(region='R')
    monkeypatch.setattr(api, 'TagApi', lambda _: fake)
    monkeypatch.setattr(policies, 'enforced', lambda _: [])
    return fake


def create(kind, **properties):
    definition = {'type': 'My::Thing', 'properties': properties}
    document = {'heat_template_version': '2021-04-16', 'resources': {'it': definition}}
    stack = engine.load(document)
    resources.global_env().register_class('My::Thing', kind)
    subject, data = stack['it'], {}
    subject.data, subject.data_set = lambda: data, data.__setitem__
    for _ in subject.action_handler_task(subject.CREATE):
        subject.steps.append('pause')
    subject.kept_stack = stack
    return subject


@pytest.mark.parametrize('error', [None, client.Unavailable('down'), KeyError('ours')])
def test_a_tagged_resource_is_built_at_heats_own_pace(tag_api, warnings, error):
    tag_api.update.side_effect = error
    assert create(Thing, ec2_tags={'env': 'prod'}).steps == create(Stock).steps
    (_, _, written, _), _ = tag_api.update.call_args
    assert written['env'] == 'prod' and written[protocol.LOGICAL_ID] == 'it'
    assert len(warnings) == (1 if error else 0)


def test_the_stock_handler_never_sees_the_tags(tag_api):
    subject = create(Thing, ec2_tags={'env': 'prod'})
    assert subject.seen == {}
    assert subject.properties['ec2_tags'] == {'env': 'prod'}


@pytest.mark.parametrize(
    ('error', 'has_traceback'),
    [(KeyError('ours'), True), (client.Unavailable('down'), False)],
)
def test_an_unexpected_exception_is_logged_with_its_traceback(
    tag_api, warnings, caplog, error, has_traceback
):
    tag_api.update.side_effect = error
    create(Thing)
    (record,) = [entry for entry in caplog.records if entry.levelno >= logging.WARNING]
    assert bool(record.exc_info) is has_traceback
    assert 'The next update tries again' in warnings[0]


def test_drift_is_the_reason_of_a_check_that_completes(tag_api):
    subject = create(Thing, ec2_tags={'env': 'prod'})
    tag_api.get.return_value = {'env': 'by hand'}
    with mock.patch.multiple(subject, store=mock.DEFAULT, _add_event=mock.DEFAULT):
        subject.action = subject.CREATE
        scheduler.TaskRunner(subject.check)(wait_time=None)
    assert subject.state == ('CHECK', 'COMPLETE')
    assert 'outside Heat' in subject.status_reason and "'env'" in subject.status_reason


def test_an_instance_has_one_mixin_and_one_class_of_ours_above_the_stock_one():
    bases = catalog.resource_mapping()['AWS::EC2::Instance'].__mro__[1:]
    ours = [
        base.__name__ for base in bases if base.__module__.startswith('heat_plugins')
    ]
    assert ours == ['TagsMixin', 'Instance']
