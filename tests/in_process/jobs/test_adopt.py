"""The job that copies OpenStack's own key=value tags."""

import pytest

from nova_tags import conf as options
from nova_tags.model import errors
from tests.support.fake_providers import FakeProvider


class Subject:
    def __init__(self, user, type_name):
        self.user, self.type_name = user, type_name
        self.id = user.create(type_name)

    def adopted(self, *strings, metadata=None):
        """Set its strings in its own service, run the job, and return its tags."""
        cloud = self.user.cloud
        cloud.providers[self.type_name].update(self.id, metadata, strings=strings)
        self.said = cloud.run_jobs('adopt')
        return self.user.tags.get(self.type_name, self.id)

    def by_hand(self, **tags):
        self.user.tags.update(self.type_name, self.id, tags)


@pytest.fixture
def network(project):
    return Subject(project, 'vpc')


def enforce(user, **keys):
    user.colleague('manager').tags.set_policy('p', {'mode': 'enforce', 'keys': keys})


@pytest.mark.parametrize('type_name', ['instance', 'vpc', 'elastic-ip', 'image'])
def test_a_string_is_copied_and_followed(project, type_name):
    subject = Subject(project, type_name)
    assert subject.adopted('team=blue', 'plain') == {'team': 'blue'}
    assert subject.adopted('team=red') == {'team': 'red'}
    assert subject.adopted('team=red', 'team=green') == {'team': 'green'}
    assert subject.adopted('team=red') == {'team': 'red'}
    assert subject.adopted() == {}
    assert {change.via for change in project.tags.history(subject.id)} == {'adopt'}


def test_a_tag_is_overwritten_only_when_its_string_changes(network):
    network.by_hand(team='mine')
    assert network.adopted('team=blue') == {'team': 'mine'}
    assert "already has the value 'mine'" in network.said
    assert network.adopted('team=red') == {'team': 'red'}
    network.by_hand(team='mine')
    assert network.adopted('team=red') == {'team': 'mine'}
    assert network.adopted() == {'team': 'mine'}


def test_a_tag_that_was_removed_by_hand_stays_away(network):
    network.adopted('team=blue')
    network.by_hand(team=None)
    assert network.adopted('team=blue') == {}


def test_a_change_that_a_filter_has_followed_is_not_made_again(project):
    server = Subject(project, 'instance')
    server.by_hand(env='dev')
    server.by_hand(env=None)
    assert server.adopted('env=dev', 'team=blue') == {'team': 'blue'}
    # nova-api follows the string, and then the user overrules it.
    server.by_hand(team='red')
    server.by_hand(team='green')
    assert server.adopted('env=dev', 'team=red') == {'team': 'green'}


def test_policies_hold(project, network):
    enforce(
        project, env={'required': True, 'values': ['prod']}, cost={'protected': True}
    )
    assert network.adopted('env=prd', 'cost=1', 'aws:k=v', 'a=1', 'a=2') == {
        'cost': '1'
    }
    for cause in ("does not allow 'prd'", 'is reserved', 'several values'):
        assert cause in network.said
    assert network.adopted('env=prod', 'cost=2') == {'env': 'prod', 'cost': '1'}
    assert 'protects the tag' in network.said
    assert network.adopted() == {'env': 'prod', 'cost': '1'}


def test_a_value_that_was_refused_is_copied_once_it_is_allowed(project, network):
    enforce(project, env={'values': ['prod']})
    assert network.adopted('env=qa') == {}
    enforce(project, env={'values': ['prod', 'qa']})
    assert network.adopted('env=qa') == {'env': 'qa'}


def test_only_chosen_metadata_is_copied(cloud, project, request):
    conf, volume = cloud.tag_service.conf, Subject(project, 'volume')
    request.addfinalizer(
        lambda: conf.clear_override('adopt_metadata_keys', options.GROUP)
    )
    enforce(project, env={})
    metadata = {'tag:team': 'blue', 'env': 'dev', 'app.name': 'shop', 'readonly': 'no'}
    assert volume.adopted(metadata=metadata) == {'team': 'blue', 'env': 'dev'}
    conf.set_override('adopt_metadata_keys', ['app.*'], options.GROUP)
    assert volume.adopted(metadata=metadata)['app.name'] == 'shop'
    conf.clear_override('adopt_metadata_keys', options.GROUP)
    assert volume.adopted(metadata=metadata)['app.name'] == 'shop'
    assert volume.adopted(metadata={'env': 'qa'}) == {'env': 'qa'}


def test_a_dry_run_changes_nothing(cloud, project, network):
    cloud.providers['vpc'].update(network.id, strings=['team=blue'])
    said = cloud.run_jobs('adopt', dry_run=True)
    assert f"The tag 'team' of the network {network.id} would be 'blue'" in said
    assert project.tags.get('vpc', network.id) == {}
    assert network.adopted('team=blue') == {'team': 'blue'}


def test_a_service_that_is_down_removes_nothing_and_holds_up_no_other(
    cloud, project, network, monkeypatch
):
    network.adopted('team=blue')
    image = Subject(project, 'image')
    cloud.providers['image'].update(image.id, strings=['team=red'])
    listing = FakeProvider.list_all_projects

    def fail_for_networks(provider, *arguments):
        if provider.name == 'vpc':
            raise errors.Unavailable('Neutron')
        return listing(provider, *arguments)

    monkeypatch.setattr(FakeProvider, 'list_all_projects', fail_for_networks)
    assert 'Neutron is not available' in cloud.run_jobs('adopt', succeeds=False)
    assert project.tags.get('vpc', network.id) == {'team': 'blue'}
    assert project.tags.get('image', image.id) == {'team': 'red'}
