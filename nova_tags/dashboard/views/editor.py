"""One resource's tags, edited in place, and its history."""

import json
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from django import shortcuts
from django.utils.translation import gettext as _

from nova_tags import client
from nova_tags.client import bulk, hints, records, stack_keys
from nova_tags.dashboard import api, requirements
from nova_tags.dashboard.views import base
from nova_tags.model import compliance, errors, protocol, resource_types, rules
from nova_tags.model.variables import Variables

_CHANGES_SHOWN = 20
# The keys of a stack's id and name. A nested stack's resources have both pairs.
_STACK_KEYS = [
    (protocol.ROOT_STACK_ID, protocol.ROOT_STACK_NAME),
    (protocol.STACK_ID, protocol.STACK_NAME),
]

Edits = Mapping[str, str | None]


class Row(NamedTuple):
    key: str
    stored: str
    # What is in its field. None is for a tag that is ticked for removal.
    typed: str | None
    # Why it cannot be edited, by some users or by any.
    lock: str | None
    is_editable: bool

    @property
    def seen(self) -> tuple[str, str]:
        return self.key, self.stored


def fill_context(
    context: dict[str, Any],
    cloud: api.Cloud,
    type_name: str,
    resource_id: str,
    unsaved: Edits | None = None,
) -> None:
    """Fill the context part by part, so that a failure leaves what was read."""
    unsaved = unsaved or {}
    allowed = cloud.allowed
    tags = cloud.tags.get(type_name, resource_id)
    enforced, owner = (
        compliance.enforced(cloud.policies()),
        _owner(cloud, type_name, resource_id),
    )
    policy_set = compliance.PolicySet(enforced, owner, type_name, Variables())

    def row(key: str) -> Row:
        lock, is_editable = None, allowed['write']
        if rules.is_reserved(key):
            lock, is_editable = _('Set by the cloud'), False
        elif policy := policy_set.protecting_policy(key):
            lock = _('Protected by the policy %s') % policy.name
            is_editable = is_editable and allowed['write_protected']
        return Row(key, tags[key], unsaved.get(key, tags[key]), lock, is_editable)

    keys = sorted(tags, key=lambda key: (rules.is_reserved(key), key))
    context.update(
        type_name=type_name,
        resource_id=resource_id,
        allowed=allowed,
        rows=[row(key) for key in keys],
        new_rows=[
            (key, value)
            for key, value in unsaved.items()
            if key not in tags and value is not None
        ],
        stack=_stack(tags),
        lifecycle_notes=requirements.lifecycle_notes(enforced, owner, type_name, tags),
    )
    if type_name == resource_types.INSTANCE.name and any(
        policy.expiry or policy.schedules for policy in enforced
    ):
        coming = cloud.tags.lifecycle.coming(server_id=resource_id)
        context['steps'] = [*coming.steps, *coming.spared]
    context['violations'] = list(cloud.tags.compliance(type_name, resource_id))
    window = context['window'] = records.Window(_CHANGES_SHOWN)
    context['changes'] = list(cloud.tags.within(window).history(resource_id))


class Editor(base.Page):
    """A page for the types that have no tab, and where every tab's script saves."""

    template_name = 'ec2_tags/resource.html'

    def get(self, request: Any, type_name: str, resource_id: str) -> None:
        fill_context(self.context, self.cloud, type_name, resource_id)
        named = self.cloud.tags.resources(type_name, resource_id=resource_id)
        self.context['resource'] = next(named, None)

    def post(self, request: Any, type_name: str, resource_id: str) -> Any:
        edits, expected = _read_form(request.POST)
        tags = self.cloud.tags.as_one_request()
        try:
            tags.change(
                [(type_name, resource_id)],
                {key: value for key, value in edits.items() if value is not None},
                [key for key, value in edits.items() if value is None],
                expected,
            )
        except client.Refused as error:
            if error.reason != errors.Conflict.reason:
                raise
            self._explain_conflict(type_name, resource_id, edits, expected)
        else:
            self.context['saved'] = tags.request_id
            try:
                fill_context(self.context, self.cloud, type_name, resource_id)
                now = dict(row.seen for row in self.context['rows'])
                resource = records.Resource(type_name, resource_id, '', None, now)
                step = bulk.Step(resource, edits)
                added = [key for key, before in expected.items() if before is None]
                self.warn(
                    *stack_keys.warnings(self.cloud.tags, [step]),
                    *hints.about_keys(added),
                    *hints.about_twin_keys(added, now.keys() - set(added)),
                )
            except api.ERRORS as error:
                self.context['problem'] = api.explain(error)
        return shortcuts.render(request, 'ec2_tags/_editor.html', self.context)

    def _explain_conflict(
        self, type_name: str, resource_id: str, edits: Edits, expected: Edits
    ) -> None:
        fill_context(self.context, self.cloud, type_name, resource_id, edits)
        now = dict(row.seen for row in self.context['rows'])
        if all(now.get(key) == value for key, value in edits.items()):
            # The answer to an earlier click was lost.
            fill_context(self.context, self.cloud, type_name, resource_id)
            self.context['is_unchanged'] = True
            return
        for row in self.context['rows']:
            if row.key in edits and row.lock and not row.is_editable:
                raise errors.Forbidden(f'{errors.quoted(row.key)}: {row.lock}.')
        self.context['has_conflict'] = True
        self.context['conflicts'] = [
            (key, before, now.get(key))
            for key, before in expected.items()
            if now.get(key) != before
        ]

    def report_problem(self, problem: str) -> Any:
        if self.request.method == 'POST':
            return base.json_error(problem)
        return super().report_problem(problem)


def _read_form(form: Any) -> tuple[Edits, Edits]:
    """Return the edits, and what their keys held when the form was shown."""
    try:
        seen = dict(map(json.loads, form.getlist('seen')))
        removed = set(map(json.loads, form.getlist('remove')))
        typed = dict(zip(seen, form.getlist('typed'), strict=True))
        new = list(zip(form.getlist('key'), form.getlist('value'), strict=True))
    except (ValueError, TypeError):
        raise errors.InvalidInput(_('The form is damaged. Reload the page.')) from None
    edited = [
        (key, value.strip())
        for key, value in typed.items()
        # A field drops line breaks, which is no edit of the user's.
        if key not in removed and value != re.sub('[\r\n]', '', seen[key])
    ]
    added = [
        (key.strip(), value.strip())
        for key, value in new
        if key.strip() or value.strip()
    ]
    for key, _value in added:
        if key in seen and key not in removed:
            raise errors.InvalidInput(
                _('The key %s has a row already. Change its value there.')
                % errors.quoted(key)
            )
    tags = rules.from_pairs([*edited, *added])
    rules.check_tags(tags)
    edits = {**dict.fromkeys(removed), **tags}
    if not edits:
        raise errors.InvalidInput(_('There is no change to save.'))
    return edits, {key: seen.get(key) for key in edits}


def _owner(cloud: api.Cloud, type_name: str, resource_id: str) -> str:
    """Return the project whose tags on the resource the user sees."""
    own = cloud.request.user.project_id
    if not cloud.is_admin_dashboard:
        return own
    owners = {tag.project_id for tag in cloud.tags.list(type_name, resource_id)}
    return owners.pop() if len(owners) == 1 else own


def _stack(tags: Mapping[str, str]) -> dict[str, str] | None:
    """Return the stack that the user created, and the tag of all that is in it."""
    for id_key, name_key in _STACK_KEYS:
        if tags.get(id_key) and tags.get(name_key):
            return {'name': tags[name_key], 'key': id_key, 'value': tags[id_key]}
    return None
