"""The forms for a policy and for a report of usage."""

from collections.abc import Iterator, Mapping
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from nova_tags.client import dates
from nova_tags.dashboard import type_labels
from nova_tags.dashboard.templatetags.ec2_tags import exact
from nova_tags.model import errors, policies
from nova_tags.model.rule_kinds import RULE_KINDS
from nova_tags.model.rule_kinds.base import Rule


class _ExactWidget(forms.Widget):
    def format_value(self, value: object) -> str | None:
        return exact(value) if value else None


class _TextInput(_ExactWidget, forms.TextInput):
    pass


class _Textarea(_ExactWidget, forms.Textarea):
    pass


def _autocompleted_input(part: str) -> _TextInput:
    return _TextInput({'data-complete': part, 'autocomplete': 'off'})


class _ListField(forms.CharField):
    """One item to a line."""

    def __init__(self, **options: Any) -> None:
        super().__init__(required=False, widget=_Textarea({'rows': 2}), **options)

    def prepare_value(self, value: list[str] | str | None) -> str | None:
        return '\n'.join(value) if isinstance(value, list) else value

    def to_python(self, value: str | None) -> list[str]:
        lines = (line.strip() for line in (value or '').split('\n'))
        return [line for line in lines if line]


class _TimeField(forms.CharField):
    def __init__(self, label: Any, example: Any) -> None:
        widget = _TextInput({'placeholder': example})
        super().__init__(label=label, required=False, widget=widget)

    def to_python(self, value: str | None) -> dates.Span | None:
        try:
            return dates.parse(value) if value and value.strip() else None
        except errors.InvalidInput as error:
            raise forms.ValidationError(str(error)) from None


class UsageForm(forms.Form):
    key = forms.CharField(label=_('Group by key'), widget=_autocompleted_input('key'))
    start = _TimeField(_('From (UTC)'), _('This month'))
    end = _TimeField(_('Until (UTC)'), _('Now'))
    restate = forms.BooleanField(
        label=_("Count all of a resource's hours under its latest value"),
        required=False,
    )


class BillForm(forms.Form):
    key = forms.CharField(
        label=_('Group by key'), widget=_autocompleted_input('key'), required=False
    )


class PolicyForm(forms.Form):
    name = forms.CharField(label=_('Name'), widget=_TextInput)
    mode = forms.ChoiceField(
        label=_('Mode'),
        choices=[
            (policies.AUDIT, _('Audit: report what breaks it')),
            (policies.ENFORCE, _('Enforce: also refuse changes that break it')),
        ],
    )
    resource_types = forms.MultipleChoiceField(
        label=_('Resource types (all, if none is ticked)'),
        choices=type_labels.choices,
        widget=forms.CheckboxSelectMultiple,
        required=False,
    )


class CloudPolicyForm(PolicyForm):
    projects = _ListField(label=_('Project names or IDs, one to a line (* is all)'))
    except_projects = _ListField(label=_('Except these projects'))


class KeyForm(forms.Form):
    """One key of a policy, with a field for each kind of rule."""

    key = forms.CharField(
        label=_('Key'), widget=_autocompleted_input('key'), required=False
    )

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        for name, kind in RULE_KINDS.items():
            self.fields[name] = _rule_field(kind)
        for field in self.fields.values():
            field.widget.attrs['aria-label'] = field.label


KeyFormSet = forms.formset_factory(KeyForm, extra=1, max_num=policies.MAX_KEYS)


def _rule_field(kind: type[Rule]) -> forms.Field:
    label = _(kind.label)
    match kind.schema['type']:
        case 'boolean':
            return forms.BooleanField(label=label, required=False)
        case 'array':
            return _ListField(label=label)
        case _:
            return forms.CharField(label=label, widget=_TextInput, required=False)


def can_represent(policy: policies.Policy) -> bool:
    """The fields drop empty lines, and the spaces around a line."""
    return all(text.splitlines() == [text.strip()] for text in _texts(policy))


def _texts(policy: policies.Policy) -> Iterator[str]:
    for key, key_rules in policy.keys.items():
        yield key
        for rule in key_rules:
            if isinstance(rule.setting, list):
                yield from rule.setting
            elif isinstance(rule.setting, str):
                yield rule.setting


def document(form: PolicyForm, key_forms: Any) -> dict[str, Any]:
    """Return the policy that valid forms describe, as the API takes it."""
    # The API checks a name only when it stores the policy, and not in a preview.
    policies.check_name(form.cleaned_data['name'])
    keys: dict[str, Any] = {}
    for key_form in key_forms:
        settings = _filled_in(key_form.cleaned_data)
        if not settings:
            continue
        key = settings.pop('key', None)
        if not key:
            raise errors.InvalidInput(_('A rule has no key.'))
        if key in keys:
            raise errors.InvalidInput(
                _('The key %s has two rules.') % errors.quoted(key)
            )
        keys[key] = settings
    return {**_filled_in(form.cleaned_data), 'keys': keys}


def _filled_in(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}
