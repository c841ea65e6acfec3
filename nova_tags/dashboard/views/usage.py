"""What each meter counts for each value of a key, now or in a closed bill."""

import contextlib
import datetime
import tempfile
from collections.abc import Callable, Sequence
from typing import IO, Any, NamedTuple
from urllib import parse

from django import http
from django.utils.translation import gettext as _

from nova_tags import client
from nova_tags.client import billing, dates, records
from nova_tags.dashboard import forms
from nova_tags.dashboard.views import base
from nova_tags.model import meters, times

_BARS = 12
_LINES_SHOWN = 200


class Bar(NamedTuple):
    # None is the untagged rest.
    value: str | None
    percent: float
    # How many small values this bar stands for.
    others: int = 0


class Index(base.Page):
    template_name = 'ec2_tags/usage.html'
    section = 'usage'

    def get(self, request: Any) -> Any:
        # With the usual ids, Horizon's date picker would take the fields, and clear
        # whatever it cannot read.
        form = forms.UsageForm(request.GET or None, auto_id='usage_%s')
        self.context['form'] = form
        self.context['bills'] = self.cloud.tags.costs.bills()[::-1]
        if not form.is_valid():
            return None
        tags, arguments = self.cloud.tags, form.arguments
        if by := request.GET.get('csv'):
            return _download(lambda file: tags.export_usage(file, by=by, **arguments))
        usage = tags.usage(**arguments)
        self.context |= _report(usage, arguments['key'])
        if (end := form.cleaned_data['end']) and (warning := dates.about_end(end)):
            self.context['warnings'].insert(0, warning)
        period = [('start', usage.start), ('end', usage.end)]
        query = [('key', arguments['key']), ('restate', arguments['restate']), *period]
        self.context['resources_query'] = parse.urlencode(query)
        if usage.rows:
            # A long period has no such chart.
            with contextlib.suppress(client.Refused):
                self.context |= _days(tags.reports.usage_by_day(period))
        return None


class Resources(base.Page):
    """The resources behind one value, or behind the untagged rest."""

    template_name = 'ec2_tags/usage_resources.html'
    section = 'usage'

    def get(self, request: Any) -> None:
        self.context.update(key=request.GET.get('key'), value=request.GET.get('value'))
        found = self.cloud.tags.reports.usage_by_resource(list(request.GET.items()))
        used = [
            meter
            for meter in meters.METERS.values()
            if any(row[meter.name] for row in found['resources'])
        ]
        self.context.update(
            found,
            meter_labels=[_(meter.label) for meter in used],
            rows=[
                (row, [row[meter.name] for meter in used]) for row in found['resources']
            ],
        )


class Bill(base.Page):
    template_name = 'ec2_tags/bill.html'
    section = 'usage'

    def get(self, request: Any, bill_id: str) -> Any:
        form = self.context['form'] = forms.BillForm(request.GET)
        key = (form.is_valid() and form.cleaned_data['key']) or None
        costs, by = self.cloud.tags.costs, request.GET.get('csv')
        if by == 'focus':
            return _download(lambda file: costs.export_focus(file, bill_id))
        if by:
            return _download(lambda file: costs.export_bill(file, bill_id, key, by))
        self.context |= _report(costs.bill(bill_id, key), key)
        return None


def _download(write: Callable[[IO[bytes]], str]) -> Any:
    file = tempfile.TemporaryFile()  # noqa: SIM115  The answer closes it.
    name = write(file)
    file.seek(0)
    return http.FileResponse(
        file, as_attachment=True, filename=name, content_type='text/csv; charset=utf-8'
    )


def _report(usage: records.Usage, key: str | None) -> dict[str, Any]:
    lines = billing.with_shares(usage.rows)
    totals = {
        name: sum(row.amounts[name] for row in usage.rows) for name in meters.METERS
    }
    used = [meter for meter in meters.METERS.values() if totals[meter.name]]
    is_priced = usage.total is not None
    return {
        'key': key,
        'usage': usage,
        'is_priced': is_priced,
        'warnings': list(usage.warnings),
        'meter_labels': [_(meter.label) for meter in used],
        'share_label': _('Cost') if is_priced else _(meters.UNPRICED_SHARE.label),
        'is_unused': all(line.hours.value is None for line in lines),
        'bars': bars(billing.with_shares(usage.totals or usage.rows)),
        'rows': [
            (line.hours, [line.hours.amounts[meter.name] for meter in used])
            for line in lines[:_LINES_SHOWN]
        ],
        'unlisted': len(lines[_LINES_SHOWN:]),
        'totals': [totals[meter.name] for meter in used],
    }


def _days(usage: records.Usage) -> dict[str, Any]:
    """Return each day's date, amount and share of the highest; idle days too."""
    amounts = {
        row.value: row.amounts[meters.UNPRICED_SHARE.name]
        if row.unrounded_cost is None
        else float(row.unrounded_cost)
        for row in usage.rows
    }
    peak = max(amounts.values(), default=0)
    day, end = (times.parse(moment, 'time') for moment in (usage.start, usage.end))
    day, days = day.replace(hour=0, minute=0, second=0, microsecond=0), []
    while peak and day < end:
        amount = amounts.get(day.date().isoformat(), 0)
        days.append((day.date().isoformat(), amount, 100 * amount / peak))
        day += datetime.timedelta(days=1)
    return {'days': days, 'peak': peak}


def bars(lines: Sequence[billing.Line]) -> list[Bar]:
    """Return the largest values, then all the other values, then the untagged."""
    every = [Bar(line.hours.value, 100 * line.share) for line in lines]
    tagged = [bar for bar in every if bar.value is not None]
    shown, small = tagged[:_BARS], tagged[_BARS:]
    if small:
        shown.append(Bar('', sum(bar.percent for bar in small), others=len(small)))
    return shown + [bar for bar in every if bar.value is None]
