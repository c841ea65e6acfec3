"""The ledger, bills and budgets, on each database."""

import concurrent.futures
import datetime
from decimal import Decimal

from nova_tags.model import errors, history, ledger, times
from nova_tags.model.bills import Account, Bill
from nova_tags.model.budgets import Budget
from nova_tags.model.ledger import Period, Span
from nova_tags.model.meters import Size
from nova_tags.model.rates import Item
from nova_tags.model.records import ResourceKey
from nova_tags.model.statements import Charge, Subject
from nova_tags.store.bills import BillStore
from nova_tags.store.budgets import BudgetStore
from nova_tags.store.history import HistoryStore
from nova_tags.store.ledger import LedgerStore
from nova_tags.store.regions import Region
from nova_tags.store.tags import TagStore

START = times.parse('2027-01-20T00:00:00.000001Z', '')
SPAN = Span(START, START + datetime.timedelta(days=60))


def test_periods_come_back_whole_and_stay_with_their_region(tag_database):
    def store(*cells):
        return LedgerStore(tag_database, Region(tag_database, lambda: cells))

    key = ResourceKey('mine', 'volume', 'v')
    periods = [
        Period(key, *SPAN, Size(stored_bytes=2**50, variant='\U0001f600'), 'name'),
        Period(key, SPAN.end, ledger.OPEN, Size(is_stopped=True), None, True),
    ]
    for _ in range(2):
        store('b').replace('volume', {'v': periods})
    assert store('b', 'a').counts_by_project(SPAN) == {'mine': 4}
    # Its first cell is gone.
    assert store('a').of_resources('volume', ['v']) == {'v': periods}
    assert ledger.joined(store('a').of_projects(['mine'], SPAN)) == periods[:1]
    assert store('a').open_periods('volume') == {'v': periods[1]}
    assert store('other').is_empty() and not store('a').is_empty()
    assert store('other').of_resources('volume', ['v']) == {}
    tags = TagStore(tag_database)
    tags.update([key], lambda *_: {'k': 'v', 'other': ''}, history.Origin())
    assert tags.of_keys([key], ['k']) == {key: {'k': 'v'}}
    (record,) = HistoryStore(tag_database).of_resources(['v'], ['k'], ledger.BEGINNING)[
        key
    ]
    assert record.after == 'v'


def test_of_bills_that_are_closed_at_once_only_one_stays(tag_database):
    store = BillStore(tag_database, Region(tag_database, list))
    item = Item('vcpu_hours', Decimal('1e-10'), Decimal(2), Decimal('1.005'))
    charges = [
        Charge(Subject('instance', 's'), SPAN, None, False, {'k': '\U0001f600'}, [item])
    ]
    account = Account('mine', 'name', Decimal('1.01'), 1)

    def close(bill_id):
        bill = Bill(bill_id, SPAN, SPAN.end, None, False, {}, [], 'cloud', None)
        try:
            store.add(bill, [(account, charges)])
        except errors.BillOverlaps:
            return None
        return bill

    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        (bill,) = filter(None, pool.map(close, 'abcd'))
    assert store.bills() == [bill]
    stored = [(each, list(its)) for each, its in store.accounts(bill.id, None)]
    assert stored == [(account, charges)]
    assert store.totals('mine') == {bill.id: account.total}


def test_a_budget_is_replaced_by_its_name(tag_database):
    store = BudgetStore(tag_database, Region(tag_database, list))
    for amount in (1, 2):
        store.write(budget := Budget('mine', 'b', {'k': 'v'}, Decimal(amount), 'user'))
    assert store.read('mine') == [budget]
    assert [store.delete('mine', 'b') for _ in range(2)] == [True, False]
