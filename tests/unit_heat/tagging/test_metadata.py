import pytest

from heat_plugins.tagging import metadata
from heat_plugins.tagging.desired import DesiredTags
from nova_tags.model import heat_tags


@pytest.fixture
def live():
    return {'theirs': 'x'}


@pytest.fixture
def template_metadata():
    return {}


@pytest.fixture(params=[metadata.ServerMetadata, metadata.VolumeMetadata])
def copies(request, subject, live, template_metadata):
    def update(_, items):
        live.update(items)

    def delete(_, keys):
        for key in keys:
            del live[key]

    servers, volumes = subject.client().servers, subject.client().volumes
    servers.get().metadata = volumes.get().metadata = live
    servers.set_meta = volumes.set_metadata = update
    servers.delete_meta = volumes.delete_metadata = delete
    subject.client.reset_mock()
    api = request.param(subject)
    return metadata.MetadataCopies(subject, api, True, template_metadata)


def wanting(tags):
    return DesiredTags(tags, tags, [])


@pytest.mark.parametrize(
    ('key', 'value', 'fits'),
    [
        ('metering.a-b_c:d e', 'é' * 255, True),
        ('a', 'v' * 256, False),
        ('a/b', '', False),
        ('é', '', False),
        ('a\n', '', False),
    ],
)
def test_what_nova_takes(key, value, fits):
    assert heat_tags.fits_metadata(key, value) is fits


def test_only_copies_are_changed_or_removed(copies, live):
    for wanted in ({'metering.a': '1', 'metering.b': '2'}, {'metering.a': '3'}):
        assert copies.drift(wanting(wanted))
        copies.write(wanting({**wanted, 'plain': '1'}))
        assert not copies.drift(wanting(wanted))
        assert live == {'theirs': 'x', **wanted}


def test_a_copy_by_stock_heat_stays_while_it_is_true(copies, live):
    live |= {'true': '1', 'stale': '1'}
    copies.record_stock_copies(wanting({'true': '1', 'stale': '1'}))
    copies.write(wanting({'true': '1', 'stale': '2'}))
    assert live == {'theirs': 'x', 'true': '1'}


def test_a_key_that_the_template_took_over_stays(
    copies, live, template_metadata, subject
):
    copies.write(wanting({'metering.a': '1'}))
    template_metadata['metering.a'] = '1'
    copies.write(wanting({}))
    assert (live['metering.a'], subject.data()) == ('1', {'ec2_tags_metadata': '{}'})


def test_a_copy_that_is_already_gone_is_not_deleted(copies, subject):
    copies.record_stock_copies(wanting({'a': '1'}))
    copies.write(wanting({}))
    assert subject.data() == {'ec2_tags_metadata': '{}'}


def test_only_wanted_copies_drift(copies):
    tags = wanting({'metering.wanted': '1', 'left over': '1'})
    copies.record_stock_copies(tags)
    assert copies.drift(tags) == ["These copies in metadata differ: 'metering.wanted'."]


def test_a_resource_without_copies_costs_no_call(copies, subject):
    copies.write(wanting({'a': '1'}))
    assert copies.drift(wanting({'a': '1'})) == []
    subject.client.assert_not_called()
