"""The forms for reports, budgets, rates and closing a month."""

import datetime
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from nova_tags.client import dates
from nova_tags.dashboard import api, fields
from nova_tags.model import errors, meters, times

_MONTHS_OFFERED = 24


def months() -> list[tuple[str, str]]:
    """Return this month and those before it."""
    found, month = [], times.month_start(times.now())
    for _count in range(_MONTHS_OFFERED):
        found.append((f'{month:%Y-%m}', f'{month:%B %Y}'))
        month = times.month_start(month - datetime.timedelta(days=1))
    return found


class _TimeField(forms.CharField):
    def __init__(self, label: Any, example: Any) -> None:
        widget = fields.TextInput({'placeholder': example})
        super().__init__(label=label, required=False, widget=widget)

    def to_python(self, value: str | None) -> dates.Span | None:
        try:
            return dates.parse(value) if value and value.strip() else None
        except errors.InvalidInput as error:
            raise forms.ValidationError(str(error)) from None


class UsageForm(forms.Form):
    key = forms.CharField(
        label=_('Group by key'), widget=fields.autocompleted_input('key')
    )
    month = forms.ChoiceField(
        label=_('Month'),
        choices=lambda: [('', _('As given by the dates')), *months()],
        required=False,
    )
    start = _TimeField(_('From (UTC)'), _('This month'))
    end = _TimeField(_('Until (UTC)'), _('Now'))
    restate = forms.BooleanField(
        label=_("Count all of a resource's hours under its latest value"),
        required=False,
    )

    def clean(self) -> dict[str, Any]:
        given = super().clean()
        start, end = given.get('start'), given.get('end')
        if given.get('month') and (start or end):
            self.add_error('month', _('Choose a month, or give dates, but not both.'))
        return given

    @property
    def arguments(self) -> dict[str, Any]:
        """Those of ``Client.usage``."""
        given = self.cleaned_data
        start, end = (given[name] and given[name].start for name in ('start', 'end'))
        if given['month']:
            start, end = dates.month(given['month'])
        return {
            'key': given['key'],
            'start': start,
            'end': end,
            'restate': given['restate'],
        }


class BillForm(forms.Form):
    key = forms.CharField(
        label=_('Group by key'),
        widget=fields.autocompleted_input('key'),
        required=False,
    )


class HistoryForm(forms.Form):
    name = forms.CharField(
        label=_('Resource name'), widget=fields.TextInput, required=False
    )
    user = forms.CharField(label=_('User'), widget=fields.TextInput, required=False)
    key = forms.CharField(
        label=_('Key'), widget=fields.autocompleted_input('key'), required=False
    )
    since = forms.DateField(
        label=_('From (UTC)'), widget=forms.DateInput({'type': 'date'}), required=False
    )
    until = forms.DateField(
        label=_('Through (UTC)'),
        widget=forms.DateInput({'type': 'date'}),
        required=False,
    )

    def __init__(self, data: Any, cloud: api.Cloud, **options: Any) -> None:
        super().__init__(data, **options)
        if cloud.is_admin_dashboard:
            choices = [('', _('All projects')), *cloud.project_choices]
            self.fields['project_id'] = forms.ChoiceField(
                label=_('Project'), choices=choices, required=False
            )

    @property
    def filters(self) -> dict[str, Any]:
        """Those of ``Client.history``."""
        given = {name: value for name, value in self.cleaned_data.items() if value}
        for name, time in [('since', datetime.time.min), ('until', datetime.time.max)]:
            if name in given:
                given[name] = datetime.datetime.combine(given[name], time, datetime.UTC)
        return given


class BudgetForm(forms.Form):
    name = forms.CharField(label=_('Name'), widget=fields.TextInput)
    match = fields.SingleTagsField(label=_('For resources with these tags'))
    amount = forms.CharField(label=_('Monthly amount'), widget=fields.TextInput)


class RatesForm(forms.Form):
    currency = forms.CharField(
        label=_('Currency'),
        widget=fields.TextInput({'placeholder': 'EUR'}),
        required=False,
    )
    stopped_factor = forms.CharField(
        label=_('Share that a stopped instance pays'),
        widget=fields.TextInput({'placeholder': '1'}),
        required=False,
    )

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        for meter in meters.METERS.values():
            self.fields[meter.name] = forms.CharField(
                label=_(meter.label), widget=fields.TextInput, required=False
            )
        for name in filter(
            None, (meter.price_list for meter in meters.METERS.values())
        ):
            label = _('Prices of %s') % name.replace('_', ' ')
            self.fields[name] = fields.SingleTagsField(label=label)
            self.fields[name].widget.attrs['placeholder'] = 'name=0.25'


class CloseForm(forms.Form):
    month = forms.ChoiceField(label=_('Month'), choices=lambda: months()[1:])
    restate = forms.BooleanField(
        label=_("Count all of a resource's hours under its latest value"),
        required=False,
    )
    accept_gaps = forms.BooleanField(
        label=_('Close it even if the ledger has gaps'), required=False
    )
