"""One resource's tags, edited in place, and its history."""

import json
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from django import shortcuts
from django.utils.translation import gettext as _

from nova_tags import client
from nova_tags.client import records
from nova_tags.dashboard import api
from nova_tags.dashboard.views import base, changes
from nova_tags.model import compliance, errors, rules

_CHANGES_SHOWN = 20
_STACK = 'aws:cloudformation:'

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


def fill(
    context: dict[str, Any],
    cloud: api.Cloud,
    kind: str,
    uuid: str,
    unsaved: Edits | None = None,
) -> None:
    unsaved = unsaved or {}
    allowed = cloud.allowed
    tags = cloud.tags.get(kind, uuid)
    policy_set = compliance.PolicySet(
        compliance.enforced(cloud.policies()), _owner(cloud, kind, uuid), kind, {}
    )

    def row(key: str) -> Row:
        lock, is_editable = None, allowed['write']
        if rules.is_reserved(key):
            lock, is_editable = _('Set by the cloud'), False
        elif policy := policy_set.protecting_policy(key):
            lock = _('Protected by the policy %s') % policy.name
            is_editable = is_editable and allowed['write_protected']
        return Row(key, tags[key], unsaved.get(key, tags[key]), lock, is_editable)

    context.update(
        kind=kind,
        uuid=uuid,
        allowed=allowed,
        rows=[
            row(key) for key in sorted(tags, key=lambda k: (rules.is_reserved(k), k))
        ],
        new_rows=[
            (k, v) for k, v in unsaved.items() if k not in tags and v is not None
        ],
        stack=_stack(tags),
    )
    context['violations'] = list(
        cloud.tags.compliance(kind, uuid, all_projects=cloud.all_projects)
    )
    window = context['window'] = records.Window(_CHANGES_SHOWN)
    context['changes'] = list(
        cloud.tags.within(window).history(uuid, all_projects=cloud.all_projects)
    )


class Editor(base.Page):
    """A page for the types that have no tab, and where every tab's script saves."""

    template_name = 'ec2_tags/resource.html'

    def get(self, request: Any, kind: str, uuid: str) -> None:
        fill(self.context, self.cloud, kind, uuid)
        named = self.cloud.tags.resources(kind, resource_id=uuid)
        self.context['resource'] = next(named, None)

    def post(self, request: Any, kind: str, uuid: str) -> Any:
        edits, expected = _read(request.POST)
        tags = self.cloud.tags.as_one_request()
        try:
            tags.change(
                [(kind, uuid)],
                {key: value for key, value in edits.items() if value is not None},
                [key for key, value in edits.items() if value is None],
                expected,
            )
        except client.Refused as error:
            if error.reason != errors.Conflict.reason:
                raise
            fill(self.context, self.cloud, kind, uuid, edits)
            now = dict(row.seen for row in self.context['rows'])
            self.context['is_overtaken'] = True
            self.context['conflicts'] = [
                (key, before, now.get(key))
                for key, before in expected.items()
                if now.get(key) != before
            ]
        else:
            self.context['saved'] = tags.request_id
            try:
                fill(self.context, self.cloud, kind, uuid)
            except api.ERRORS as error:
                self.context['problem'] = api.explain(error)
        return shortcuts.render(request, 'ec2_tags/_editor.html', self.context)

    def failed(self, problem: str) -> Any:
        if self.request.method == 'POST':
            return base.refusal(problem)
        return super().failed(problem)


def _read(form: Any) -> tuple[Edits, Edits]:
    """Return the edits, and what their keys held when the form was shown."""
    try:
        seen = dict(map(json.loads, form.getlist('seen')))
        removed = set(map(json.loads, form.getlist('remove')))
        typed = dict(zip(seen, form.getlist('typed'), strict=True))
        new = list(zip(form.getlist('key'), form.getlist('value'), strict=True))
    except (ValueError, TypeError):
        raise errors.InvalidInput(_('The form is damaged. Reload the page.')) from None
    edits: dict[str, str | None] = {
        key: value.strip()
        for key, value in typed.items()
        # A field drops line breaks, which is no edit of the user's.
        if key not in removed and value != re.sub('[\r\n]', '', seen[key])
    }
    for key, value in new:
        if key.strip() or value.strip():
            changes.add_change(edits, key.strip(), value.strip())
    edits = dict.fromkeys(removed) | edits
    if not edits:
        raise errors.InvalidInput(_('There is no change to save.'))
    return edits, {key: seen.get(key) for key in edits}


def _owner(cloud: api.Cloud, kind: str, uuid: str) -> str:
    """Return the project whose tags on the resource the user sees."""
    own = cloud.request.user.project_id
    if not cloud.all_projects:
        return own
    owners = {tag.project_id for tag in cloud.tags.list(kind, uuid, all_projects=True)}
    return owners.pop() if len(owners) == 1 else own


def _stack(tags: Mapping[str, str]) -> dict[str, str] | None:
    """Return the stack that the user created, and the tag of all that is in it."""
    for stem in (f'{_STACK}root-stack', f'{_STACK}stack'):
        if (value := tags.get(f'{stem}-id')) and (name := tags.get(f'{stem}-name')):
            return {'name': name, 'key': f'{stem}-id', 'value': value}
    return None
