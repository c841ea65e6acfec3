"""Tag policies. A project's panel edits its own, and the admin's those of the cloud."""

import contextlib
import hashlib
import json
import operator
from typing import Any

from django import shortcuts
from django.utils.translation import gettext as _
from horizon import messages

from nova_tags import client
from nova_tags.client import records
from nova_tags.dashboard import policy_forms
from nova_tags.dashboard.listing import Listing
from nova_tags.dashboard.views import base
from nova_tags.model import errors, policies

_VIOLATIONS_COUNTED = 1000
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
        listing = Listing(self.cloud)
        columns = {
            'name': operator.attrgetter('name'),
            'mode': operator.attrgetter('mode'),
        }
        self.context.update(
            may_write=self.may_write,
            owner=self.owner,
            policies=listing.select(self.cloud.policies(), columns),
            listing=listing,
        )


class Edit(_Page):
    template_name = 'ec2_tags/policy.html'

    def get(self, request: Any, name: str | None = None) -> None:
        if not self.may_write:
            raise errors.Forbidden(_('You are not allowed to change policies.'))
        policy = self.existing(name) if name else None
        if policy and policy.unknown_fields:
            raise errors.InvalidInput(
                _(
                    'This form would lose these fields of the policy: %s. '
                    'Use "openstack ec2 tag policy set".'
                )
                % ', '.join(policy.unknown_fields)
            )
        if policy and not policy_forms.can_represent(policy):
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
            key_forms=policy_forms.KeyFormSet(initial=rows),
            form_sets=policy_forms.lifecycle_form_sets(policy=initial),
            seen=_digest(policy),
        )

    def post(self, request: Any, name: str | None = None) -> Any:
        form = self._form(name, request.POST)
        key_forms = policy_forms.KeyFormSet(request.POST)
        form_sets = policy_forms.lifecycle_form_sets(request.POST)
        seen = request.POST.get('seen', '')
        self.context.update(
            name=name, form=form, key_forms=key_forms, form_sets=form_sets, seen=seen
        )
        if not all(part.is_valid() for part in [form, key_forms, *form_sets.values()]):
            return None
        document = policy_forms.document(form, key_forms, form_sets)
        if self.cloud.is_admin_dashboard and 'projects' not in document:
            raise errors.InvalidInput(_('Choose the projects, or all of them.'))
        expected, warnings = self.cloud.tags.set_policy(
            document['name'], document, dry_run=True
        )
        current = _digest(self.stored(document['name']))
        # Or a second click on Save would take the first for someone else's change.
        is_saved = 'save' in request.POST and current == _digest(
            policies.Policy.from_view(expected)
        )
        if current != seen and not is_saved:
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
            self.warn(*policy_forms.doubts(document), *warnings)
            return self._preview(document)
        self.cloud.tags.set_policy(document['name'], document)
        messages.success(request, _('Saved the policy %s.') % document['name'])
        for warning in warnings:
            messages.warning(request, warning)
        return shortcuts.redirect(self.cloud.url('policies'))

    def _form(
        self, name: str | None, *data: Any, **options: Any
    ) -> policy_forms.PolicyForm:
        form_class = (
            policy_forms.CloudPolicyForm
            if self.cloud.is_admin_dashboard
            else policy_forms.PolicyForm
        )
        form = form_class(*data, **options)
        if isinstance(form, policy_forms.CloudPolicyForm):
            form.offer(self.cloud.project_choices)
        form.fields['name'].widget.attrs['readonly'] = bool(name)
        return form

    def _preview(self, draft: dict[str, Any]) -> None:
        """The policy can be saved even while a service keeps this from being whole."""
        tags, window = self.cloud.tags, records.Window(_VIOLATIONS_COUNTED)
        self.context['is_previewed'] = True
        with self.optional_part():
            violations = list(
                tags.within(window).compliance(draft=draft, draft_name=draft['name'])
            )
            self.context.update(
                is_checked=True,
                violations=violations,
                affected=len({violation.resource_id for violation in violations}),
                has_more=bool(window.next_marker),
            )
        if any(settings.get('inherit') for settings in draft['keys'].values()):
            with self.optional_part():
                self.context['inherited'] = tags.reports.inheritance(draft)
        if draft.get('guards'):
            with self.optional_part():
                self.context.update(
                    has_guards=True, guarded=tags.lifecycle.guarded(draft)
                )
        if draft.get('expiry') or draft.get('schedules'):
            with self.optional_part():
                coming = tags.lifecycle.coming(draft)
                steps = [
                    step | {'policy': draft['name']}
                    for step in [*coming.steps, *coming.spared]
                ]
                self.context.update(has_steps=True, steps=steps)


class Delete(_Page):
    def post(self, request: Any, name: str) -> Any:
        # After a second click, the policy is gone already.
        with contextlib.suppress(client.NotFound):
            self.cloud.tags.delete_policy(self.existing(name).name)
        messages.success(request, _('Deleted the policy %s.') % name)
        return shortcuts.redirect(self.cloud.url('policies'))


def _digest(policy: policies.Policy | None) -> str:
    if not policy:
        return ''
    return hashlib.sha256(json.dumps(policy.view, sort_keys=True).encode()).hexdigest()
