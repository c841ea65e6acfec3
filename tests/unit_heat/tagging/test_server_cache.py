import types

from novaclient import exceptions

from heat_plugins.tagging.server_cache import ServerCache


class NovaPlugin:
    """Knows one server, whose status a test changes."""

    def __init__(self):
        self.status, self.full_reads, self.may_list = 'BUILD', 0, True
        self.servers = self

    def client(self):
        return self

    def fetch_server(self, server_id):
        self.full_reads += 1
        return types.SimpleNamespace(id=server_id, name='web (1)', status=self.status)

    get_server = fetch_server

    def list(self, detailed, search_opts):
        if not self.may_list:
            raise exceptions.Forbidden(403)
        assert (detailed, search_opts['name']) == (False, 'web.*1.*')
        ids = (
            ['namesake', 'a'] if self.status == search_opts['status'] else ['namesake']
        )
        return [types.SimpleNamespace(id=each) for each in ids]

    def get_status(self, server):
        return server.status


def test_a_server_is_read_in_full_only_at_first_and_once_it_is_built():
    stock, cache = NovaPlugin(), ServerCache()
    for _ in range(5):
        assert cache.wrap(stock).fetch_server('a').status == 'BUILD'
    stock.status = 'ACTIVE'
    assert cache.wrap(stock).fetch_server('a').status == 'ACTIVE'
    assert cache.wrap(stock).get_server('a').status == 'ACTIVE'
    assert stock.full_reads == 2


def test_only_an_active_server_is_answered_from_memory():
    stock, cache = NovaPlugin(), ServerCache()
    cache.wrap(stock).fetch_server('a')
    stock.status = 'ERROR'
    assert cache.wrap(stock).get_server('a').status == 'ERROR'
    assert cache.wrap(stock).fetch_server('a').status == 'ERROR'


def test_a_user_who_may_not_list_servers_reads_them_in_full():
    stock, cache = NovaPlugin(), ServerCache()
    stock.may_list = False
    for _ in range(3):
        assert cache.wrap(stock).fetch_server('a').status == 'BUILD'
    assert stock.full_reads == 3
