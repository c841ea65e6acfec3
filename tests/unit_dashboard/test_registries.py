"""A new type, rule kind or meter needs no change in the dashboard."""

import dataclasses
import datetime
import runpy
import types
from urllib import parse

import pytest
from django import test
from django.conf import settings
from django.utils import translation

from nova_tags.model import meters, resource_types, times
from nova_tags.model.rule_kinds import RULE_KINDS
from nova_tags.model.rule_kinds.base import VALUE, Rule
from nova_tags.providers import registry
from nova_tags.service import policy_validation
from tests.support import in_process
from tests.support.fake_providers import FakeProvider
from tests.unit_dashboard.browsing import AWKWARD, PANEL, text_of

# It borrows a tab group of the project's, and names one that the admin's lacks.
_GADGET = resource_types.ResourceType(
    'gadget',
    'gad',
    'InvalidGadget',
    label='Gadget',
    horizon_tab=resource_types.HorizonTab(
        'GadgetTab', 'backup', 'backups.tabs.BackupDetailTabs', 'absent.tabs.Absent'
    ),
)


class _Choices(Rule):
    name = 'choices'
    label = 'Choices'
    schema = {'type': 'array', 'items': {'type': 'string'}}

    def problem(self, value):
        return None if value is None or value in self.setting else VALUE

    def suggested_values(self):
        return self.setting


class _Suffix(Rule):
    name = 'suffix'
    label = 'Suffix'
    schema = {'type': 'string'}


class _Lowercase(Rule):
    name = 'lowercase'
    label = 'Lower case'
    schema = {'type': 'boolean'}


@pytest.fixture(scope='module')
def cloud(tmp_path_factory):
    """A cloud apart, as its rows outlast the declarations that they need."""
    with in_process.running(tmp_path_factory.mktemp('cloud')) as running:
        yield running


@pytest.fixture
def gadget(cloud, project, monkeypatch):
    provider = FakeProvider('gadget')
    monkeypatch.setitem(resource_types.TYPES, 'gadget', _GADGET)
    monkeypatch.setitem(registry.BY_TYPE, 'gadget', provider)
    monkeypatch.setitem(cloud.providers, 'gadget', provider)
    return project.create('gadget', {'env': 'dev'}, name='new')


@pytest.fixture
def new_rule_kinds(monkeypatch):
    for kind in (_Choices, _Suffix, _Lowercase):
        monkeypatch.setitem(RULE_KINDS, kind.name, kind)
        # The server builds its schema when it is imported.
        properties = policy_validation._KEY_SCHEMA['properties']
        monkeypatch.setitem(properties, kind.name, kind.schema)


def test_a_new_type_is_listed_and_offered(visit, manager, gadget):
    user = visit(manager, PANEL + 'resources/')
    user.fill('Type', 'gadget')
    user.follow('Filter')
    assert 'Gadget' in text_of(user.row('new'))
    user.go(PANEL + 'policies/create/')
    user.fill('Name', 'p')
    user.check('Gadget')
    user.fill('Key', 'team')
    user.check('Required')
    user.follow('Preview')
    user.sees('1 resource breaks this policy')
    user.follow('Save Policy')
    assert manager.tags.get_policy('p')['resource_types'] == ['gadget']


@pytest.mark.parametrize(
    ('route', 'page'),
    [
        ('volumes:detail', '/project/volumes/{}/'),
        # The settings disable this panel.
        ('backups:detail', PANEL + 'resource/gadget/{}/'),
        ('absent:detail', PANEL + 'resource/gadget/{}/'),
    ],
)
def test_a_new_type_links_to_its_page_if_horizon_has_it(
    visit, project, gadget, monkeypatch, route, page
):
    declared = dataclasses.replace(_GADGET, horizon_route=route)
    monkeypatch.setitem(resource_types.TYPES, 'gadget', declared)
    (link,) = visit(project).controls('new')
    assert link.get('href') == page.format(gadget)


def test_a_new_type_gets_its_tab(visit, project, gadget):
    extra_tabs = {}
    for name in ('_1150_project_ec2_tags_panel', '_2170_admin_ec2_tags_panel'):
        enabled = runpy.run_module(f'nova_tags.dashboard.enabled.{name}')
        extra_tabs |= enabled['EXTRA_TABS']
    assert 'openstack_dashboard.dashboards.admin.absent.tabs.Absent' in extra_tabs
    config = {**settings.HORIZON_CONFIG, 'extra_tabs': extra_tabs}
    user = visit(project)
    with test.override_settings(HORIZON_CONFIG=config):
        backup = types.SimpleNamespace(id=gadget)
        user.open_tab('project.backups.tabs.BackupDetailTabs', PANEL, backup=backup)
    assert user.field('env').value == 'dev'


def test_labels_are_translated(visit, manager, monkeypatch):
    manager.create('vpc', name='listed')
    manager.tags.set_policy('p', {'keys': {'env': {'required': True}}})
    german = {'Network': 'Netzwerk', 'Required': 'Pflicht'}
    monkeypatch.setattr(
        translation._trans, 'gettext', lambda text: german.get(text, text)
    )
    user = visit(manager, PANEL + 'resources/')
    assert 'Netzwerk' in text_of(user.row('listed'))
    user.follow('Policies')
    user.sees('env Pflicht')
    user.follow('Create Policy')
    assert len(user.fields('Netzwerk')) == len(user.fields('Pflicht')) == 1


def test_a_new_rule_kind_is_edited_listed_and_completed(visit, manager, new_rule_kinds):
    manager.create_server({'env': 'qa'})
    user = visit(manager, PANEL + 'policies/create/')
    user.fill('Name', 'p')
    user.fill('Key', 'env')
    user.fill('Choices', 'dev\nprod')
    user.fill('Suffix', AWKWARD)
    user.check('Lower case')
    user.follow('Preview')
    user.sees('1 resource breaks this policy')
    user.follow('Save Policy')
    rules = {'choices': ['dev', 'prod'], 'suffix': AWKWARD, 'lowercase': True}
    assert manager.tags.get_policy('p')['keys'] == {'env': rules}
    user.sees(f'env Choices: dev, prod Suffix: {AWKWARD} Lower case')
    user.follow('Edit Policy')
    assert user.fields('Suffix')[0].value == AWKWARD
    offered = user.client.get(PANEL + 'completions/').json()
    assert offered == {'keys': [['env', ['dev', 'prod', 'qa']]]}


def test_a_rule_kind_of_a_newer_server_is_not_lost(
    visit, manager, new_rule_kinds, monkeypatch
):
    manager.tags.set_policy('p', {'keys': {'env': {'suffix': 'x'}}})
    monkeypatch.delitem(RULE_KINDS, 'suffix')
    user = visit(manager, PANEL + 'policies/')
    user.follow('Edit Policy')
    user.sees('This form would lose these fields of the policy: suffix')


def test_a_new_meter_becomes_a_column(visit, cloud, project, monkeypatch):
    meter = meters.Meter(
        'test_hours', 'Test Hours', 'volume', lambda size: size.disk_gb
    )
    monkeypatch.setitem(meters.METERS, meter.name, meter)
    start = times.now().replace(microsecond=0) - datetime.timedelta(hours=2)
    project.create_metered(
        'volume', meters.Size(disk_gb=5), {'team': 'blue'}, start=start
    )
    cloud.run_jobs('meter')

    end = (start + datetime.timedelta(hours=2)).isoformat()
    query = parse.urlencode({'key': 'team', 'start': 'yesterday', 'end': end})
    user = visit(project, f'{PANEL}usage/?{query}&restate=on')
    assert user.texts('//tr/*[last()]') == ['Test Hours', '10.00', '10.00']
    (row,) = user.download_rows()
    assert (row['value'], float(row['test_hours'])) == ('blue', 10)
