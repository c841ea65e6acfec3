import types

from heat_plugins.tagging.server_cache import ServerCache


class NovaPlugin:
    def __init__(self, *statuses):
        self.unread = [types.SimpleNamespace(status=each) for each in statuses]

    def fetch_server(self, server_id):
        return self.unread.pop(0)

    get_server = fetch_server

    def get_status(self, server):
        return server.status


def test_only_a_server_that_was_seen_active_is_not_read_again():
    stock, cache = NovaPlugin('BUILD', 'BUILD', 'ACTIVE', 'SHUTOFF'), ServerCache()
    assert cache.wrap(stock).fetch_server('a') is not cache.wrap(stock).get_server('a')
    assert cache.wrap(stock).fetch_server('a') is cache.wrap(stock).get_server('a')
    assert stock.get_server('a').status == 'SHUTOFF'
