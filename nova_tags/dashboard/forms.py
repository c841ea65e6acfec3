"""The forms for a policy and for a report of usage."""

from collections.abc import Mapping
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from nova_tags.client import dates
from nova_tags.dashboard import kinds
from nova_tags.dashboard.templatetags.ec2_tags import exact
from nova_tags.model import errors, policies


class _Exact(forms.Widget):
    def format_value(self, value: object) -> str | None:
        return exact(value) if value else None


class _Line(_Exact, forms.TextInput):
    pass


class _Lines(_Exact, forms.Textarea):
    pass


def _completed(part: str) -> _Line:
    return _Line({'data-complete': part, 'autocomplete': 'off'})


class _ListField(forms.CharField):
    """One item to a line."""

    def __init__(self, **options: Any) -> None:
        super().__init__(required=False, widget=_Lines({'rows': 2}), **options)

    def prepare_value(self, value: list[str] | str | None) -> str | None:
        return '\n'.join(value) if isinstance(value, list) else value

    def to_python(self, value: str | None) -> list[str]:
        lines = (line.strip() for line in (value or '').split('\n'))
        return [line for line in lines if line]


class _TimeField(forms.CharField):
    def __init__(self, label: Any, example: Any) -> None:
        widget = _Line({'placeholder': example})
        super().__init__(label=label, required=False, widget=widget)

    def to_python(self, value: str | None) -> dates.Span | None:
        try:
            return dates.parse(value) if value and value.strip() else None
        except errors.InvalidInput as error:
            raise forms.ValidationError(str(error)) from None


class UsageForm(forms.Form):
    key = forms.CharField(label=_('Group by key'), widget=_completed('key'))
    start = _TimeField(_('From (UTC)'), _('This month'))
    end = _TimeField(_('Until (UTC)'), _('Now'))
    restate = forms.BooleanField(
        label=_("Count all of an instance's hours under its latest value"),
        required=False,
    )


class PolicyForm(forms.Form):
    name = forms.CharField(label=_('Name'), widget=_Line)
    mode = forms.ChoiceField(
        label=_('Mode'),
        choices=[
            (policies.AUDIT, _('Audit: report what breaks it')),
            (policies.ENFORCE, _('Enforce: also refuse changes that break it')),
        ],
    )
    resource_types = forms.MultipleChoiceField(
        label=_('Resource types (all, if none is ticked)'),
        choices=kinds.CHOICES,
        widget=forms.CheckboxSelectMultiple,
        required=False,
    )


class CloudPolicyForm(PolicyForm):
    projects = _ListField(label=_('Project names or IDs, one to a line (* is all)'))
    except_projects = _ListField(label=_('Except these projects'))


class RuleForm(forms.Form):
    key = forms.CharField(label=_('Key'), widget=_completed('key'), required=False)
    required = forms.BooleanField(label=_('Required'), required=False)
    values = _ListField(label=_('Allowed values'))
    default = forms.CharField(label=_('Default'), widget=_Line, required=False)
    protected = forms.BooleanField(label=_('Protected'), required=False)

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        for field in self.fields.values():
            field.widget.attrs['aria-label'] = field.label


RuleForms = forms.formset_factory(RuleForm, extra=1, max_num=policies.MAX_KEYS)


def can_hold(policy: policies.Policy) -> bool:
    return all(
        text.splitlines() == [text.strip()]
        for key, rule in policy.document['keys'].items()
        for text in (key, *rule.get('values', ()), *filter(None, [rule.get('default')]))
    )


def document(form: PolicyForm, rules: Any) -> dict[str, Any]:
    """Return the POLICY that valid forms describe."""
    keys: dict[str, Any] = {}
    for rule in filter(None, (_given(each.cleaned_data) for each in rules)):
        if not (key := rule.pop('key', None)):
            raise errors.InvalidInput(_('A rule has no key.'))
        if keys.setdefault(key, rule) is not rule:
            raise errors.InvalidInput(
                _('The key %s has two rules.') % errors.quoted(key)
            )
    return {**_given(form.cleaned_data), 'keys': keys}


def _given(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}
