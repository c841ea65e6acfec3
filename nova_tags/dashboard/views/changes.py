"""Changes to many resources: previewed, then applied as one request to undo."""

import itertools
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from django import shortcuts
from django.conf import settings
from django.core import signing
from django.utils.translation import gettext as _

from nova_tags import client
from nova_tags.client import bulk, hints, importing
from nova_tags.dashboard.search import Search
from nova_tags.dashboard.views import base
from nova_tags.model import errors, paging, rules

# The user waits for all of it in one request to Horizon.
MAX_STEPS = rules.MAX_RESOURCES
_MAX_FILE_BYTES = 10 << 20
_STEPS_SHOWN = 100


class Row(NamedTuple):
    action: str = 'set'
    key: str = ''
    value: str = ''


class Stepping(base.Page):
    def preview(self, steps: Sequence[bulk.Step]) -> None:
        """Show the steps. The page carries them, so that just those are applied."""
        _check_count(steps)
        good = [step for step in steps if not step.problem]
        plan = self._signer.sign_object([*map(_essentials, good)], compress=True)
        if len(plan) >= (settings.DATA_UPLOAD_MAX_MEMORY_SIZE or float('inf')):
            raise errors.InvalidInput(_('This change is too large. Make it in parts.'))
        self.context.update(_summary(steps), plan=plan)

    def previewed(self) -> list[bulk.Step]:
        try:
            plan = self._signer.unsign_object(self.request.POST.get('plan', ''))
        except signing.BadSignature:
            raise errors.InvalidInput(
                _('That preview is not of this project. Nothing was changed.')
            ) from None
        return [bulk.Step(client.Resource(*each), changes) for each, changes in plan]

    def apply(self, steps: Sequence[bulk.Step]) -> None:
        tags = self.cloud.tags.as_one_request()
        # First, as what was done before a failure can be undone too.
        self.context['request_id'] = tags.request_id
        self.context.update(_summary(bulk.apply(tags, steps)))

    @property
    def _signer(self) -> Any:
        return signing.Signer(salt=f'ec2_tags:{self.request.user.project_id}')


class Edit(Stepping):
    template_name = 'ec2_tags/edit.html'

    def get(self, request: Any) -> Any:
        return shortcuts.redirect(
            f'{self.cloud.url("index")}?{request.GET.urlencode()}'
        )

    def post(self, request: Any) -> None:
        typed = request.POST
        search = Search.from_query(request.GET)
        selected = None if 'everything' in typed else typed.getlist('selected')
        rows = [
            Row(*each) for each in zip(*map(typed.getlist, Row._fields), strict=False)
        ]
        self.context.update(
            search=search, selected=selected, rows=rows or [Row()], blank=Row()
        )
        if selected == []:
            raise errors.InvalidInput(_('Go back, and tick the resources to change.'))
        if not rows:
            return
        resources = self._resources(search, selected)
        held = {key for each in resources for key in each.tags}
        changes = _changes(rows, held)
        warnings = [
            *hints.about_absent_keys(
                [k for k, v in changes.items() if v is None], held
            ),
            *hints.about_twin_keys(changes, held),
        ]
        if gone := len(selected or resources) - len(resources):
            warnings.append(_('%d of those selected no longer exist.') % gone)
        self.context['warnings'] = warnings
        self.preview(
            bulk.foresee(self.cloud.tags, bulk.plan_update(resources, changes))
        )

    def _resources(
        self, search: Search, selected: Sequence[str] | None
    ) -> list[client.Resource]:
        tags = self.cloud.tags
        if selected is None:
            found = list(itertools.islice(search.run(tags), MAX_STEPS + 1))
            _check_count(found)
            return found
        pairs = (each.partition(':') for each in selected)
        return [
            resource
            for some in paging.batches(pairs, importing.IDS_PER_QUERY)
            for resource in tags.resources(
                {each[0] for each in some}, resource_id=[each[2] for each in some]
            )
        ]


class Upload(Stepping):
    template_name = 'ec2_tags/upload.html'

    def get(self, request: Any) -> None:
        self.cloud.require_write()
        self.context['may_upload'] = True

    def post(self, request: Any) -> None:
        self.get(request)
        file = request.FILES.get('file')
        if not file or file.size > _MAX_FILE_BYTES:
            raise errors.InvalidInput(
                _('Choose a CSV file of at most %d MiB.') % (_MAX_FILE_BYTES >> 20)
            )
        steps, self.context['warnings'] = importing.plan(self.cloud.tags, file.read())
        self.preview(steps)


class Apply(Stepping):
    template_name = 'ec2_tags/applied.html'

    def get(self, request: Any) -> Any:
        return shortcuts.redirect(self.cloud.url('history'))

    def post(self, request: Any) -> None:
        self.apply(self.previewed())


def _changes(rows: Iterable[Row], held: set[str]) -> dict[str, str | None]:
    changes: dict[str, str | None] = {}
    for action, typed, value in rows:
        # Spaces around a key are a slip, unless the key is there with them.
        key = typed if typed in held else typed.strip()
        if key or value:
            add_change(changes, key, None if action == 'remove' else value.strip())
    if not changes:
        raise errors.InvalidInput(_('Give the key of a tag to set or remove.'))
    return changes


def add_change(changes: dict[str, str | None], key: str, value: str | None) -> None:
    rules.check_tag(key, value or '')
    if changes.setdefault(key, value) != value:
        raise errors.InvalidInput(_('The key %s is given twice.') % errors.quoted(key))


def _check_count(resources: Sequence[object]) -> None:
    if len(resources) > MAX_STEPS:
        raise errors.InvalidInput(
            _(
                'The dashboard changes at most %d resources at a time. Take fewer, or '
                'use the "openstack ec2 tag" commands.'
            )
            % MAX_STEPS
        )


def _essentials(step: bulk.Step) -> Any:
    seen = {k: v for k, v in step.resource.tags.items() if k in step.changes}
    return step.resource._replace(tags=seen), step.changes


def _summary(steps: Sequence[bulk.Step]) -> dict[str, Any]:
    refused = [step for step in steps if step.problem]
    good = [step for step in steps if not step.problem]
    shown = [
        (step, [(k, step.resource.tags.get(k), v) for k, v in step.changes.items()])
        for step in (*refused, *good[:_STEPS_SHOWN])
    ]
    return {
        'steps': shown,
        'good': len(good),
        'refused': len(refused),
        'unlisted': len(steps) - len(shown),
    }
