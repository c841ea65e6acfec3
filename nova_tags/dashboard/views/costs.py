"""Budgets, the cloud's rates, and closing a month."""

import contextlib
import operator
from decimal import Decimal
from typing import Any

from django import shortcuts
from django.utils.translation import gettext as _
from horizon import messages

from nova_tags import client
from nova_tags.client import dates
from nova_tags.dashboard import forms
from nova_tags.dashboard.listing import Columns, Listing
from nova_tags.dashboard.views import base
from nova_tags.model import errors, times

_BUDGET_COLUMNS: Columns = {
    'name': operator.itemgetter('name'),
    'spent': lambda budget: Decimal(budget['spent']),
    'amount': lambda budget: Decimal(budget['amount']),
}


class Budgets(base.Page):
    template_name = 'ec2_tags/budgets.html'
    section = 'usage'

    def get(self, request: Any) -> None:
        self.context.setdefault('form', forms.BudgetForm())
        # A budget is one project's, so the Admin dashboard only shows them.
        self.context['may_write'] = (
            not self.cloud.is_admin_dashboard and self.cloud.allowed['write_budgets']
        )
        budgets, warnings = self.cloud.tags.costs.budgets()
        listing = self.context['listing'] = Listing(self.cloud)
        self.context['budgets'] = listing.select(budgets, _BUDGET_COLUMNS)
        self.warn(*warnings)

    def post(self, request: Any) -> Any:
        costs = self.cloud.tags.costs
        if name := request.POST.get('delete'):
            with contextlib.suppress(client.NotFound):
                costs.delete_budget(name)
            messages.success(request, _('Deleted the budget %s.') % name)
            return shortcuts.redirect(request.path)
        form = self.context['form'] = forms.BudgetForm(request.POST)
        self.get(request)
        if not form.is_valid():
            return None
        costs.set_budget(**form.cleaned_data)
        messages.success(request, _('Saved the budget %s.') % form.cleaned_data['name'])
        return shortcuts.redirect(request.path)


class Rates(base.Page):
    template_name = 'ec2_tags/rates.html'
    section = 'usage'

    def get(self, request: Any) -> None:
        self.context['form'] = forms.RatesForm(initial=self.cloud.tags.costs.rates())

    def post(self, request: Any) -> Any:
        form = self.context['form'] = forms.RatesForm(request.POST)
        if not form.is_valid():
            return None
        self.cloud.tags.costs.set_rates(
            {name: value for name, value in form.cleaned_data.items() if value}
        )
        messages.success(request, _('Saved the rates.'))
        return shortcuts.redirect(self.cloud.url('usage'))


class Close(base.Page):
    """Closing cannot be undone, so a dry run comes first."""

    template_name = 'ec2_tags/close.html'
    section = 'usage'

    def get(self, request: Any) -> None:
        self.context['form'] = forms.CloseForm()

    def post(self, request: Any) -> Any:
        form = self.context['form'] = forms.CloseForm(request.POST)
        if not form.is_valid():
            return None
        options, costs = dict(form.cleaned_data), self.cloud.tags.costs
        start, end = dates.month(options.pop('month'))
        is_dry_run = 'close' not in request.POST
        try:
            bill = costs.close_bill(start, end, dry_run=is_dry_run, **options)
        except client.Refused as error:
            if is_dry_run or error.reason != errors.BillOverlaps.reason:
                raise
            # After a second click, the month is closed already.
            period = times.text(start), times.text(end)
            same = [
                bill for bill in costs.bills() if (bill['start'], bill['end']) == period
            ]
            if not same:
                raise
            (bill,) = same
        if is_dry_run:
            self.context['bill'] = bill
            self.warn(*bill['gaps'])
            return None
        messages.success(request, _('The month is closed.'))
        return shortcuts.redirect(self.cloud.url('bill', bill['id']))
