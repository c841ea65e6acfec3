"""The forms for a policy."""

from collections.abc import Iterator, Mapping
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from nova_tags.dashboard import fields, type_labels
from nova_tags.model import errors, guards, policies, schedules, tag_match
from nova_tags.model.rule_kinds import RULE_KINDS
from nova_tags.model.rule_kinds.base import Rule


class PolicyForm(forms.Form):
    name = forms.CharField(label=_('Name'), widget=fields.TextInput)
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
    projects = fields.ProjectsField(label=_('Projects'), required=False)
    except_projects = fields.ProjectsField(
        label=_('Except these projects'), required=False
    )

    def offer(self, known: list[tuple[str, str]]) -> None:
        """A project that the policy names stays on offer, even if it is not known."""
        for name in ('projects', 'except_projects'):
            every = (
                [(policies.EVERY_PROJECT, _('All projects'))]
                if name == 'projects'
                else []
            )
            choices = dict([*every, *known])
            for chosen in self[name].value() or ():
                choices.setdefault(chosen, chosen)
            self.fields[name].choices = list(choices.items())


class KeyForm(forms.Form):
    """One key of a policy, with a field for each kind of rule."""

    key = forms.CharField(
        label=_('Key'), widget=fields.autocompleted_input('key'), required=False
    )

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        for name, kind in RULE_KINDS.items():
            self.fields[name] = _rule_field(kind)
        for field in self.fields.values():
            field.widget.attrs['aria-label'] = field.label


KeyFormSet = forms.formset_factory(KeyForm, extra=1, max_num=policies.MAX_KEYS)


class _LifecycleForm(forms.Form):
    """One rule. A form whose ``match`` is empty is left out."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        for field in self.fields.values():
            field.widget.attrs['aria-label'] = field.label


def _text_field(label: Any, example: str) -> forms.Field:
    return forms.CharField(
        label=label, widget=fields.TextInput({'placeholder': example}), required=False
    )


class GuardForm(_LifecycleForm):
    match = fields.TagsField(label=_('Guard what has these tags'))
    deny = forms.MultipleChoiceField(
        label=_('Against'),
        choices=[(guards.DELETE, _('Deletion')), (guards.STOP, _('Stopping'))],
        widget=forms.CheckboxSelectMultiple,
        required=False,
    )
    allow_roles = fields.ListField(label=_('Except for these roles'))


class ExpiryForm(_LifecycleForm):
    match = fields.TagsField(label=_('Expire instances with these tags'))
    after = _text_field(_('After'), '14d')
    notice = _text_field(_('Notice before the stop'), '3d')
    grace = _text_field(_('Delete this long after the stop'), _('Never'))


class ScheduleForm(_LifecycleForm):
    match = fields.TagsField(label=_('Schedule instances with these tags'))
    running = fields.ListField(label=_('Running hours'))
    timezone = _text_field(_('Time zone'), 'UTC')
    action = forms.ChoiceField(
        label=_('At other times'),
        choices=[('', _('Stop')), (schedules.SHELVE, _('Shelve'))],
        required=False,
    )


# By their field in a policy.
_LIFECYCLE_FORMS = {
    'guards': GuardForm,
    'expiry': ExpiryForm,
    'schedules': ScheduleForm,
}


def lifecycle_form_sets(
    data: Any = None, policy: Mapping[str, Any] | None = None
) -> dict[str, Any]:
    form_sets = {}
    for field, form_class in _LIFECYCLE_FORMS.items():
        factory = forms.formset_factory(
            form_class, extra=1, max_num=policies.MAX_LIFECYCLE_RULES
        )
        rows = [dict(rule) for rule in (policy or {}).get(field, ())]
        if form_class is GuardForm:
            for row in rows:
                row['deny'] = tag_match.as_list(row.get('deny', guards.DELETE))
        form_sets[field] = factory(data, prefix=field, initial=rows)
    return form_sets


def _rule_field(kind: type[Rule]) -> forms.Field:
    label = _(kind.label)
    match kind.schema['type']:
        case 'boolean':
            return forms.BooleanField(label=label, required=False)
        case 'array':
            return fields.ListField(label=label)
        case _:
            return forms.CharField(label=label, widget=fields.TextInput, required=False)


def can_represent(policy: policies.Policy) -> bool:
    """The fields drop empty lines, and the spaces around a line."""
    matches = [
        rule['match']
        for field in _LIFECYCLE_FORMS
        for rule in policy.document.get(field, ())
    ]
    if any('=' in key for match in matches for key in match):
        return False
    lines = [
        f'{key}={value}'
        for match in matches
        for key in match
        for value in tag_match.as_list(match[key])
    ]
    texts = [*_texts(policy), *(part for line in lines for part in line.split('=', 1))]
    return all(text.splitlines() == [text.strip()] for text in texts)


def _texts(policy: policies.Policy) -> Iterator[str]:
    for key, key_rules in policy.keys.items():
        yield key
        for rule in key_rules:
            if isinstance(rule.setting, list):
                yield from rule.setting
            elif isinstance(rule.setting, str):
                yield rule.setting


def document(
    form: PolicyForm, key_forms: Any, form_sets: Mapping[str, Any]
) -> dict[str, Any]:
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
    rules = {
        field: [
            _filled_in(row.cleaned_data)
            for row in form_set
            if _filled_in(row.cleaned_data)
        ]
        for field, form_set in form_sets.items()
    }
    return {**_filled_in(form.cleaned_data), 'keys': keys, **_filled_in(rules)}


def _filled_in(given: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in given.items() if value}


def doubts(draft: Mapping[str, Any]) -> Iterator[str]:
    """Notice several values on one line."""
    for settings in draft['keys'].values():
        for setting in settings.values():
            for value in setting if isinstance(setting, list) else ():
                if ',' in value:
                    yield _(
                        '%s is one value. Enter each value by itself.'
                    ) % errors.quoted(value)
