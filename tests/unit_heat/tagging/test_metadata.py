import pytest

from heat_plugins.tagging import metadata


@pytest.fixture
def live():
    return {'theirs': 'x'}


@pytest.fixture(params=[metadata.InServer, metadata.InVolume])
def copies(request, subject, live):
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
    return request.param(subject)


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
    assert metadata.fits(key, value) is fits


def test_only_copies_are_changed_or_removed(copies, live):
    for wanted in ({'a': '1', 'b': '2'}, {'a': '3'}):
        assert copies.is_behind(wanted, wanted)
        copies.write(wanted, wanted, ())
        assert not copies.is_behind(wanted, wanted)
        assert live == {'theirs': 'x', **wanted}


def test_a_copy_by_stock_heat_stays_while_it_is_true(copies, live):
    live |= {'true': '1', 'stale': '1'}
    copies.note({'true': '1', 'stale': '1'})
    copies.write({}, {'true': '1', 'stale': '2'}, ())
    assert live == {'theirs': 'x', 'true': '1'}


def test_a_key_that_the_template_took_over_stays(copies, live):
    copies.write({'a': '1'}, {'a': '1'}, ())
    copies.write({}, {}, not_ours=['a'])
    assert (live['a'], copies.written) == ('1', {})


def test_a_copy_that_is_already_gone_is_not_deleted(copies):
    copies.note({'a': '1'})
    copies.write({}, {}, ())
    assert copies.written == {}


def test_only_wanted_copies_drift(copies):
    copies.note({'wanted': '1', 'left over': '1'})
    assert copies.drifted({'wanted': '1'}) == ['wanted']


def test_a_resource_without_copies_costs_no_call(copies, subject):
    copies.write({}, {'a': '1'}, ())
    assert copies.drifted({}) == []
    subject.client.assert_not_called()
