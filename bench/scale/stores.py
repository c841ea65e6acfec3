"""The store's reads and writes alone, on both databases, with the rows they examine."""

import datetime
import itertools
import uuid

from bench import timing
from bench.scale import tag_data
from bench.scale.case import PAGE, WHOLE
from nova_tags.model import filters, paging, patterns, times
from nova_tags.model.history import Origin
from nova_tags.model.records import ResourceKey
from nova_tags.store import database
from nova_tags.store.history import HistoryStore
from nova_tags.store.history_search import Position, Query
from nova_tags.store.policies import PolicyStore
from nova_tags.store.tags import TagStore
from tests.support import rows_examined, servers


def run(usual_size=1, engines=(servers.MariaDB, servers.PostgreSQL)):
    for server_class in engines:
        with server_class() as server:
            db = database.Database(server.create_database())
            db.migrate()
            data = tag_data.TagData(db.engine, uuid.uuid4().hex)
            results = []
            for size in (usual_size, 10 * usual_size):
                data.grow_to(size)
                results.append(measure(db, data))
        report(server_class.__name__, *results)


def measure(db, data):
    results = {}
    for label, target, call in _cases(db, data):
        with rows_examined.counting(db.engine) as work:
            call()
        results[label] = target, timing.measure(0.5, it=call)['it'].median, work.rows
    return results


def report(name, usual, large):
    timing.header(name, 'Usual', 'Large', 'Ratio', 'Target', 'Rows examined', 'Large')
    for label, (target, first, first_rows) in usual.items():
        _, second, second_rows = large[label]
        times_taken = map(timing.number, (first, second))
        rows = f'{first_rows:,}', f'{second_rows:,}'
        timing.row(label, *times_taken, f'{second / first:.2f}', target, *rows)


def _cases(db, data):
    tags, history, policies = TagStore(db), HistoryStore(db), PolicyStore(db)
    project, servers = data.project_id, data.own('instance')
    deep = servers[int(0.85 * len(servers))]
    first = ResourceKey(project, 'instance', servers[0])
    values = map(str, itertools.count())

    def write():
        tags.update([first], lambda _, held: held | {'k': next(values)}, Origin())

    def scan(project_id):
        types, after = list(tag_data.RESOURCES), [project, 'instance', deep, '']
        return lambda: next(tags.scan(project_id, types, None, [], after, 100))

    def matching(key, value):
        wanted = [filters.tag_condition(filters.Filter(f'tag:{key}', [value]))]
        return lambda: next(tags.matching(project, 'instance', wanted, '', 100))

    def changes_this_month():
        for batch in paging.batches(servers, paging.BATCH_SIZE):
            history.of_resources(batch, ['team'], times.month_start(times.now()))

    yield 'One write', PAGE, write
    yield "A project's policies", PAGE, lambda: policies.read([project])
    yield "A deep page of the project's tags", PAGE, scan(project)
    yield "A deep page of the cloud's tags", PAGE, scan(None)
    yield 'Ids by a rare tag', PAGE, matching('Name', servers[0][:13])
    yield 'Ids by a common tag', PAGE, matching('env', 'test')
    yield (
        "A page of a key's values",
        PAGE,
        lambda: next(tags.examples(project, 'Name', None)),
    )
    yield "A month's changes of one key, for usage", WHOLE, changes_this_month
    for scope, project_id in [('project', project), ('cloud', None)]:
        for label, before, wanted in _history_searches(data):
            query = Query(project_id, **wanted)

            def page(query=query, before=before):
                next(history.search_in_batches(query, before, 100))

            yield f"The {scope}'s history, {label}", PAGE, page


def _history_searches(data):
    long_ago = times.now() - datetime.timedelta(0.85 * tag_data.HISTORY_DAYS)
    deep = Position(int(0.15 * tag_data.HISTORY_ROWS * data.size))
    yield 'a deep page', deep, {}
    yield 'until long ago', None, {'until': long_ago}
    yield 'since long ago', None, {'since': long_ago}
    yield 'a common key', deep, {'keys': patterns.AnyOf(['team'])}
    yield 'an unused key', None, {'keys': patterns.AnyOf(['unused'])}
    yield 'an unused wildcard', None, {'keys': patterns.AnyOf(['*zzz'])}
    yield 'an unknown user', None, {'user_ids': ['nobody']}
