"""Instances' hours for each value of a key."""

import collections
import csv
import io
from collections.abc import Sequence
from typing import Any

from nova_tags.client import billing, cells, dates
from nova_tags.dashboard import forms
from nova_tags.dashboard.views import base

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
        key, start, end, restate = map(form.cleaned_data.get, form.fields)
        usage = self.cloud.tags.usage(
            key,
            start and start.start,
            end and end.start,
            restate,
            self.cloud.all_projects,
        )
        lines = billing.bill(usage.rows)
        if 'csv' in request.GET:
            return base.csv_file('usage', _csv(lines, self.cloud.all_projects))
        self.context.update(
            key=key,
            usage=usage,
            warnings=[*filter(None, [end and dates.about_end(end)]), *usage.warnings],
            is_unused=all(line.hours.value is None for line in lines),
            bars=_bars(lines),
            lines=lines[:_LINES_SHOWN],
            unlisted=len(lines[_LINES_SHOWN:]),
            totals=[
                sum(getattr(row, name) for row in usage.rows)
                for name in billing.MEASURES
            ],
        )
        return None


def _bars(lines: Sequence[billing.Line]) -> list[tuple[str | None, float]]:
    """Return the largest values' percentages over all projects, then the untagged."""
    shares: dict[str | None, float] = collections.defaultdict(float)
    for line in lines:
        shares[line.hours.value] += 100 * line.share
    untagged = [(None, shares.pop(None))] if None in shares else []
    return [*sorted(shares.items(), key=lambda bar: -bar[1])[:_BARS], *untagged]


def _csv(lines: Sequence[billing.Line], by_project: bool) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(['value', *billing.MEASURES, *['project_id'] * by_project])
    writer.writerows(
        [
            cells.write(line.hours.value),
            *(round(getattr(line.hours, name), 6) for name in billing.MEASURES),
            *[cells.write(line.hours.project_id)] * by_project,
        ]
        for line in lines
    )
    return text.getvalue().encode('utf-8-sig')
