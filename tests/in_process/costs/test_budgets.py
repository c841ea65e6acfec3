"""Budgets, and their notices on the bus and through a real SMTP server."""

import pytest
from oslo_messaging.notify import _impl_test as bus

from nova_tags import client
from nova_tags.model.meters import Size
from tests.in_process.commands.support import table, tag
from tests.support import mail_server


@pytest.fixture
def mailbox():
    return mail_server.Mailbox()


@pytest.fixture
def settings(settings, mailbox):
    bus.reset()
    return settings | {
        'smtp_host': '127.0.0.1',
        'smtp_port': mailbox.port,
        'notification_driver': 'test',
    }


@pytest.fixture
def manager(cloud, project, stranger):
    """Its project spends 1 in each of March's 744 hours on the tag team=blue."""
    cloud.admin.tags.costs.set_rates({'currency': 'EUR', 'instance_hours': 1})
    for user, team in [(project, 'blue'), (project, 'red'), (stranger, 'blue')]:
        user.create_metered('instance', Size(), {'team': team})
    return project.colleague('manager')


def published():
    return [
        message['payload']['threshold']
        for _, message, *_ in bus.NOTIFICATIONS
        if message['event_type'] == 'ec2_tags.budget'
    ]


def test_each_threshold_has_one_notice_in_a_month(cloud, clock, manager, mailbox):
    tag(manager, 'budget', 'set', 'blue', '--tag', 'team=blue', '--amount', '100')
    manager.tags.costs.set_budget('ample', {'team': 'blue'}, '10000')
    seen = []
    with mailbox.running():
        for hours in (1, 78, 1, 19, 1, 1):
            clock.advance(hours=hours)
            cloud.run_jobs('budgets', dry_run=True)
            cloud.run_jobs('budgets')
            _, row = table(manager, 'budget', 'list')
            seen.append((row['Spent'], row['State'], len(mailbox.mails)))
        assert seen == [
            (1, 'ok', 1),
            (79, 'ok', 1),
            (80, 'warning', 2),
            (99, 'warning', 2),
            (100, 'exceeded', 3),
            (101, 'exceeded', 3),
        ]
        assert row['Forecast'] == 744
        clock.advance(hours=644)
        cloud.run_jobs('budgets')
    assert published() == ['forecast', '80%', '100%', 'forecast']
    assert mailbox.subjects(manager.email)[2] == 'The budget blue is 100% spent'
    assert 'Spent: 100.00 EUR' in mailbox.mails[2].get_content()


def test_mail_waits_for_a_relay_that_is_down(cloud, clock, manager, mailbox):
    manager.tags.costs.set_budget('blue', {'team': 'blue'}, '100')
    clock.advance(hours=1)
    assert 'mail relay is not available' in cloud.run_jobs('budgets', succeeds=False)
    assert published() == ['forecast']
    with mailbox.running():
        cloud.run_jobs('budgets')
    assert len(mailbox.mails) == len(published()) == 1


@pytest.mark.parametrize(
    ('answer', 'succeeds'), [('550 Unknown', True), ('450 Later', False)]
)
def test_one_refused_address_holds_up_no_other(
    cloud, clock, manager, mailbox, answer, succeeds
):
    other = manager.colleague('manager')
    manager.tags.costs.set_budget('a', {'team': 'blue'}, '100')
    other.tags.costs.set_budget('b', {'team': 'blue'}, '100')
    mailbox.refusals[manager.email] = answer
    clock.advance(hours=1)
    with mailbox.running():
        cloud.run_jobs('budgets', succeeds=succeeds)
    assert [mail['To'] for mail in mailbox.mails] == [other.email]


def test_who_may_do_what(cloud, manager, project, stranger):
    manager.tags.costs.set_budget('blue', {'team': 'blue'}, '5')
    assert (
        project.compute.get('/os-ec2-tag-budgets/blue').json()['budget']['amount']
        == '5'
    )
    assert stranger.tags.costs.budgets() == ([], [])
    assert len(table(cloud.admin, 'budget', 'list', '--all-projects')) == 1
    assert (
        "Policy doesn't allow"
        in tag(project, 'budget', 'delete', 'blue', status=1).stderr
    )
    with pytest.raises(client.NotFound):
        stranger.colleague('manager').tags.costs.delete_budget('blue')
    tag(manager, 'budget', 'delete', 'blue')
    assert table(project, 'budget', 'list') == []


def test_a_bad_budget_is_refused(manager):
    for name, match, amount in [
        ('a b', {'k': 'v'}, 1),
        ('a', {}, 1),
        ('a', {'k': 'v'}, 0),
        ('a', {'k': 'v'}, '5 EUR'),
    ]:
        with pytest.raises(client.Refused):
            manager.tags.costs.set_budget(name, match, amount)
    assert manager.tags.costs.budgets() == ([], [])
