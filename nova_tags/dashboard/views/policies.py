"""Tag policies. A project's panel edits its own, and the admin's those of the cloud."""

import hashlib
import json
from typing import Any

from django import shortcuts
from django.utils.translation import gettext as _
from horizon import messages

from nova_tags import client
from nova_tags.client import records
from nova_tags.dashboard import forms
from nova_tags.dashboard.views import base
from nova_tags.model import errors, policies

_VIOLATIONS_COUNTED = 1000
_VIOLATIONS_SHOWN = 20
_BLANK: dict[str, Any] = {'projects': [policies.EVERY_PROJECT], 'keys': {}}


class _Page(base.Page):
    section = 'policies'

    @property
    def owner(self) -> str | None:
        return None if self.cloud.is_admin_dashboard else self.request.user.project_id

    @property
    def may_write(self) -> bool:
        if self.cloud.is_admin_dashboard:
            return self.cloud.allowed['write_cloud_policies']
        return self.cloud.allowed['write_policies']

    def stored(self, name: str) -> policies.Policy | None:
        """Return the policy that a write under this name would replace."""
        try:
            return policies.Policy.from_view(self.cloud.tags.get_policy(name))
        except client.NotFound:
            return None

    def existing(self, name: str) -> policies.Policy:
        policy = policies.Policy.from_view(self.cloud.tags.get_policy(name))
        if policy.project_id != self.owner:
            raise errors.Forbidden(
                _('The name %s means the policy of another owner.')
                % errors.quoted(name)
            )
        return policy


class Index(_Page):
    template_name = 'ec2_tags/policies.html'

    def get(self, request: Any) -> None:
        self.context.update(
            may_write=self.may_write, owner=self.owner, policies=self.cloud.policies()
        )


class Edit(_Page):
    template_name = 'ec2_tags/policy.html'

    def get(self, request: Any, name: str | None = None) -> None:
        if not self.may_write:
            raise errors.Forbidden(_('You are not allowed to change policies.'))
        policy = self.existing(name) if name else None
        if policy and (lost := _fields_without_inputs(policy)):
            raise errors.InvalidInput(
                _(
                    'This form would lose these fields of the policy: %s. '
                    'Use "openstack ec2 tag policy set".'
                )
                % ', '.join(lost)
            )
        if policy and not forms.can_represent(policy):
            raise errors.InvalidInput(
                _(
                    'This form would lose the spaces, line breaks or empty value that '
                    'the policy has. Use "openstack ec2 tag policy set".'
                )
            )
        initial = policy.view if policy else _BLANK
        rows = [{'key': key, **settings} for key, settings in initial['keys'].items()]
        self.context.update(
            name=name,
            form=self._form(name, initial=initial),
            key_forms=forms.KeyFormSet(initial=rows),
            seen=_digest(policy),
        )

    def post(self, request: Any, name: str | None = None) -> Any:
        form = self._form(name, request.POST)
        key_forms = forms.KeyFormSet(request.POST)
        seen = request.POST.get('seen', '')
        self.context.update(name=name, form=form, key_forms=key_forms, seen=seen)
        if not (form.is_valid() and key_forms.is_valid()):
            return None
        document = forms.document(form, key_forms)
        if self.cloud.is_admin_dashboard and 'projects' not in document:
            raise errors.InvalidInput(_('Give the projects, or * for all of them.'))
        if (current := _digest(self.stored(document['name']))) != seen:
            if not name:
                raise errors.InvalidInput(_('There is a policy of that name already.'))
            self.context['seen'] = current
            raise errors.Conflict(
                _(
                    'Someone has changed or deleted this policy since you opened it. '
                    'To replace their version, preview and save again.'
                )
            )
        if 'save' not in request.POST:
            return self._preview(document)
        _stored, warnings = self.cloud.tags.set_policy(document['name'], document)
        messages.success(request, _('Saved the policy %s.') % document['name'])
        for warning in warnings:
            messages.warning(request, warning)
        return shortcuts.redirect(self.cloud.url('policies'))

    def _form(self, name: str | None, *data: Any, **options: Any) -> forms.PolicyForm:
        form_class = (
            forms.CloudPolicyForm if self.cloud.is_admin_dashboard else forms.PolicyForm
        )
        form = form_class(*data, **options)
        form.fields['name'].widget.attrs['readonly'] = bool(name)
        return form

    def _preview(self, draft: dict[str, Any]) -> None:
        window = records.Window(_VIOLATIONS_COUNTED)
        violations = list(self.cloud.tags.within(window).compliance(draft=draft))
        self.context.update(
            is_previewed=True,
            violations=violations[:_VIOLATIONS_SHOWN],
            unlisted=len(violations[_VIOLATIONS_SHOWN:]),
            affected=len({violation.resource_id for violation in violations}),
            has_more=bool(window.next_marker),
        )


class Delete(_Page):
    def post(self, request: Any, name: str) -> Any:
        self.cloud.tags.delete_policy(self.existing(name).name)
        messages.success(request, _('Deleted the policy %s.') % name)
        return shortcuts.redirect(self.cloud.url('policies'))


def _digest(policy: policies.Policy | None) -> str:
    if not policy:
        return ''
    return hashlib.sha256(json.dumps(policy.view, sort_keys=True).encode()).hexdigest()


def _fields_without_inputs(policy: policies.Policy) -> list[str]:
    lifecycle_fields = (kind.field for kind in policies.LIFECYCLE_RULES)
    return [*filter(policy.has, lifecycle_fields), *policy.unknown_fields]
