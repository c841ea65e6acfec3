"""What each meter counts for each value of a key."""

import collections
import csv
import io
from collections.abc import Sequence
from typing import Any

from django.utils.translation import gettext as _

from nova_tags.client import billing, cells, dates
from nova_tags.dashboard import forms
from nova_tags.dashboard.views import base
from nova_tags.model import meters

_BARS = 12
_LINES_SHOWN = 200


class Index(base.Page):
    template_name = 'ec2_tags/usage.html'
    section = 'usage'

    def get(self, request: Any) -> Any:
        # With the usual ids, Horizon's date picker would take the fields, and clear
        # whatever it cannot read.
        form = forms.UsageForm(request.GET or None, auto_id='usage_%s')
        self.context['form'] = form
        if not form.is_valid():
            # There is nothing to ask yet, but the page says if tags are unavailable.
            self.context['allowed'] = self.cloud.allowed
            return None
        fields = form.cleaned_data
        start, end = fields['start'], fields['end']
        usage = self.cloud.tags.usage(
            fields['key'],
            start=start.start if start else None,
            end=end.start if end else None,
            restate=fields['restate'],
        )
        lines = billing.bill(usage.rows)
        if 'csv' in request.GET:
            return base.download(
                'usage.csv', _csv(lines, self.cloud.is_admin_dashboard)
            )
        warnings = list(usage.warnings)
        if end and (warning := dates.about_end(end)):
            warnings.insert(0, warning)
        self.context.update(
            key=fields['key'],
            usage=usage,
            warnings=warnings,
            meter_labels=[_(meter.label) for meter in meters.METERS.values()],
            share_label=_(meters.UNPRICED_SHARE.label),
            is_unused=all(line.hours.value is None for line in lines),
            bars=_bars(lines),
            rows=[(line.hours, _amounts(line)) for line in lines[:_LINES_SHOWN]],
            unlisted=len(lines[_LINES_SHOWN:]),
            totals=[
                sum(row.amounts[name] for row in usage.rows) for name in meters.METERS
            ],
        )
        return None


def _bars(lines: Sequence[billing.Line]) -> list[tuple[str | None, float]]:
    """Return the largest values' percentages over all projects, then the untagged."""
    shares: dict[str | None, float] = collections.defaultdict(float)
    for line in lines:
        shares[line.hours.value] += 100 * line.share
    tagged = [value for value in shares if value is not None]
    largest = sorted(tagged, key=lambda value: -shares[value])[:_BARS]
    shown: Sequence[str | None] = [*largest, None] if None in shares else largest
    return [(value, shares[value]) for value in shown]


def _amounts(line: billing.Line) -> list[float]:
    return [line.hours.amounts[name] for name in meters.METERS]


def _csv(lines: Sequence[billing.Line], by_project: bool) -> bytes:
    columns = ['value', *meters.METERS]
    if by_project:
        columns.append('project_id')
    text = io.StringIO()
    writer = csv.DictWriter(
        text, columns, extrasaction='ignore', quoting=csv.QUOTE_NONNUMERIC
    )
    writer.writeheader()
    for line in lines:
        hours = line.hours
        writer.writerow(
            {
                'value': cells.escape_formula(hours.value or ''),
                **{name: round(amount, 6) for name, amount in hours.amounts.items()},
                'project_id': cells.escape_formula(hours.project_id or ''),
            }
        )
    return text.getvalue().encode('utf-8-sig')
