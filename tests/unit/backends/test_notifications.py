import datetime

import oslo_messaging
import pytest
from nova.conf import notifications as nova_options
from oslo_context import context

from nova_tags.backends import notifications
from nova_tags.model.records import Change, ResourceKey


@pytest.mark.parametrize(
    ('settings', 'topic'),
    [
        ('', 'notifications'),
        ('[notifications]\nnotification_format = both', 'notifications'),
        ('[notifications]\nnotification_format = versioned', 'versioned_notifications'),
        ('[ec2_tags]\nnotification_topics = ours', 'ours'),
    ],
)
def test_notifications_go_where_novas_own_do(nova_conf, monkeypatch, settings, topic):
    conf = nova_conf(
        '[oslo_messaging_notifications]\n'
        f'driver = messagingv2\ntransport_url = fake:/\n{settings}'
    )
    nova_options.register_opts(conf)
    sent = []
    monkeypatch.setattr(
        oslo_messaging.Transport,
        '_send_notification',
        lambda self, target, *_, **__: sent.append(target.topic),
    )
    publisher = notifications.Publisher(conf)
    change = Change(ResourceKey('p', 'instance', 'u'), {}, {'k': 'v'})
    now = datetime.datetime.now(datetime.UTC)
    publisher.publish(context.RequestContext(), [('i-1', change)], now)
    publisher.flush()
    assert sent == [f'{topic}.info']
