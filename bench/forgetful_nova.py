"""The real nova-api, which leaves the history out if the query is "forget"."""

import sys
from wsgiref import simple_server


def main():
    port = int(sys.argv.pop())
    from nova.wsgi import osapi_compute

    from nova_tags.store import history

    record = history.record

    def application(environ, start_response):
        forgets = environ['QUERY_STRING'] == 'forget'
        history.record = (lambda *_: None) if forgets else record
        return osapi_compute.application(environ, start_response)

    simple_server.make_server('127.0.0.1', port, application).serve_forever()


if __name__ == '__main__':
    main()
