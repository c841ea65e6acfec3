"""Changes to many resources: previewed, then applied as one request to undo."""

import itertools
import uuid
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple
from urllib import parse

from django import shortcuts
from django.conf import settings
from django.core import signing
from django.core.cache import cache
from django.utils.translation import gettext as _

from nova_tags.client import arguments, bulk, hints, importing, records, stack_keys
from nova_tags.dashboard.search import Search
from nova_tags.dashboard.views import base
from nova_tags.model import errors, paging, rules

# The user waits for all of it in one request to Horizon.
MAX_STEPS = rules.MAX_RESOURCES
_MAX_FILE_BYTES = 10 << 20
_SKIPPED_KEPT_SECONDS = 3600


class Row(NamedTuple):
    action: str = 'set'
    key: str = ''
    value: str = ''


class BulkPage(base.Page):
    """A page that previews or applies steps, one for each resource."""

    def preview(self, steps: Sequence[bulk.Step]) -> None:
        """Show the steps. The page carries them, so that just those are applied."""
        _check_count(steps)
        allowed = [_serialize(step) for step in steps if not step.problem]
        plan = self._signer.sign_object([self.section, allowed], compress=True)
        if len(plan) >= (settings.DATA_UPLOAD_MAX_MEMORY_SIZE or float('inf')):
            raise errors.InvalidInput(_('This change is too large. Make it in parts.'))
        warnings = stack_keys.warnings(self.cloud.tags, steps)
        self.context['warnings'] = [*self.context.get('warnings', ()), *warnings]
        self.context.update(_summary(steps), plan=plan)

    def previewed_steps(self) -> list[bulk.Step]:
        try:
            section, plan = self._signer.unsign_object(
                self.request.POST.get('plan', '')
            )
        except signing.BadSignature:
            raise errors.InvalidInput(
                _('That preview is not of this project. Nothing was changed.')
            ) from None
        self.context['section'] = section
        return [
            bulk.Step(records.Resource(**resource), changes)
            for resource, changes in plan
        ]

    @property
    def _signer(self) -> Any:
        return signing.Signer(
            salt=f'ec2_tags:{self.cloud.dashboard}:{self.request.user.project_id}'
        )


class Edit(BulkPage):
    template_name = 'ec2_tags/edit.html'

    def get(self, request: Any) -> Any:
        return shortcuts.redirect(
            f'{self.cloud.url("resources")}?{request.GET.urlencode()}'
        )

    def post(self, request: Any) -> None:
        form = request.POST
        search = Search.from_query(request.GET)
        selected = None if 'everything' in form else form.getlist('selected')
        columns = form.getlist('action'), form.getlist('key'), form.getlist('value')
        rows = [Row(*cells) for cells in zip(*columns, strict=False)]
        self.context.update(
            search=search, selected=selected, rows=rows or [Row()], blank=Row()
        )
        if selected == []:
            raise errors.InvalidInput(_('Go back, and tick the resources to change.'))
        if not rows:
            return
        resources = self._resources(search, selected)
        keys_in_use = {key for resource in resources for key in resource.tags}
        changes, only_where = _changes(rows, keys_in_use)
        removed = [key for key, value in changes.items() if value is None]
        warnings = [
            *hints.about_absent_keys(removed, keys_in_use),
            *hints.about_twin_keys(changes, keys_in_use),
            *hints.about_keys(changes.keys() - keys_in_use - set(removed)),
        ]
        if selected and len(selected) != len(resources):
            deleted = len(selected) - len(resources)
            warnings.append(_('%d of those selected no longer exist.') % deleted)
        self.context['warnings'] = warnings
        self.preview(
            bulk.dry_run(
                self.cloud.tags, bulk.plan_update(resources, changes, only_where)
            )
        )

    def _resources(
        self, search: Search, selected: Sequence[str] | None
    ) -> list[records.Resource]:
        tags = self.cloud.tags
        if selected is None:
            found = list(itertools.islice(search.run(tags), MAX_STEPS + 1))
            _check_count(found)
            return found
        resources: list[records.Resource] = []
        for batch in paging.batches(selected, bulk.IDS_PER_QUERY):
            type_names, resource_ids = set(), []
            for choice in batch:
                type_name, _colon, resource_id = choice.partition(':')
                type_names.add(type_name)
                resource_ids.append(resource_id)
            resources += tags.resources(type_names, resource_id=resource_ids)
        return resources


class Upload(BulkPage):
    template_name = 'ec2_tags/upload.html'

    def get(self, request: Any) -> None:
        self.cloud.require_write()
        self.context['may_upload'] = True

    def post(self, request: Any) -> None:
        self.get(request)
        file = request.FILES.get('file')
        if not file or file.size > _MAX_FILE_BYTES:
            raise errors.InvalidInput(
                _('Choose a workbook or a CSV file of at most %d MiB.')
                % (_MAX_FILE_BYTES >> 20)
            )
        steps, self.context['warnings'] = importing.plan(
            self.cloud.tags, file.read(), 'remove_empty' in request.POST
        )
        self.preview(steps)


class Apply(BulkPage):
    template_name = 'ec2_tags/applied.html'

    def get(self, request: Any) -> Any:
        return shortcuts.redirect(self.cloud.url('history'))

    def post(self, request: Any) -> Any:
        steps = self.previewed_steps()
        # First, as what was done before a failure can be undone too.
        request_id = self.context['request_id'] = self.form_request_id
        # A form that is sent again changes nothing, even after an undo.
        if not any(
            self.cloud.tags.within(records.Window(1)).history(request_id=request_id)
        ):
            applied = bulk.apply(self.cloud.tags.as_one_request(request_id), steps)
            skipped = [
                [*_serialize(step), step.problem] for step in applied if step.problem
            ]
            cache.set(_skipped_key(request, request_id), skipped, _SKIPPED_KEPT_SECONDS)
        outcome = {
            'request_id': request_id,
            'planned': len({step.resource.resource_id for step in steps}),
            'section': self.context['section'],
            'return': request.GET.urlencode(),
        }
        return shortcuts.redirect(
            f'{self.cloud.url("applied")}?{parse.urlencode(outcome)}'
        )


class Applied(base.Page):
    """Reads from the history what was changed, so that a reload tells the same."""

    template_name = 'ec2_tags/applied.html'

    def get(self, request: Any) -> None:
        query = request.GET
        request_id = self.context['request_id'] = query.get('request_id', '')
        if query.get('section') == 'compliance':
            self.context['section'] = 'compliance'
        made = _steps_of(self.cloud.tags.history(request_id=request_id))
        changed = {step.resource.resource_id for step in made}
        skipped = [
            bulk.Step(records.Resource(**resource), changes, problem)
            for resource, changes, problem in cache.get(
                _skipped_key(request, request_id), []
            )
        ]
        skipped = [step for step in skipped if step.resource.resource_id not in changed]
        planned = query.get('planned', '')
        unchanged = (
            int(planned) - len(changed)
            if planned.isascii() and planned.isdecimal()
            else 0
        )
        self.context.update(
            _summary([*skipped, *made]), return_query=query.get('return', '')
        )
        self.context['refused'] = max(len(skipped), unchanged)


def _skipped_key(request: Any, request_id: str) -> str:
    owner_and_request = f'{request.user.id} {request_id}'
    return f'ec2_tags:{uuid.uuid5(uuid.NAMESPACE_URL, owner_and_request)}'


def _steps_of(changes: Iterable[records.Change]) -> list[bulk.Step]:
    steps: dict[str, tuple[records.Resource, dict[str, str | None]]] = {}
    for change in changes:
        blank = records.Resource(
            change.resource_type,
            change.resource_id,
            change.ec2_id,
            change.name,
            {},
            project_id=change.project_id,
        )
        resource, values = steps.setdefault(change.resource_id, (blank, {}))
        values[change.key] = change.after
        if change.before is not None:
            resource.tags[change.key] = change.before
    return [
        bulk.Step(resource, dict(sorted(values.items())))
        for resource, values in reversed(steps.values())
    ]


def _changes(
    rows: Iterable[Row], keys_in_use: set[str]
) -> tuple[dict[str, str | None], dict[str, list[str]]]:
    """Return the new values by key, and the values that removals are limited to."""
    pairs, removals = [], []
    for row in rows:
        # Spaces around a key are a slip, unless the key is there with them.
        key = row.key if row.key in keys_in_use else row.key.strip()
        if not (key or row.value):
            continue
        if row.action == 'remove':
            removals.append(rules.Removal(key, row.value.strip() or None))
        else:
            pairs.append((key, row.value.strip()))
    if not (pairs or removals):
        raise errors.InvalidInput(_('Give the key of a tag to set or remove.'))
    edit = rules.Edit(rules.from_pairs(pairs), removals)
    of_any_value = {removal.key for removal in removals if removal.value is None}
    only_where = arguments.values_by_key(
        (removal.key, removal.value)
        for removal in removals
        if removal.value and removal.key not in of_any_value
    )
    return {**edit.set, **{removal.key: None for removal in removals}}, only_where


def _check_count(resources: Sequence[object]) -> None:
    if len(resources) > MAX_STEPS:
        raise errors.InvalidInput(
            _(
                'The dashboard changes at most %d resources at a time. Take fewer, or '
                'use the "openstack ec2 tag" commands.'
            )
            % MAX_STEPS
        )


def _serialize(step: bulk.Step) -> Any:
    """Keep only the tags that the step expects, as the plan has to fit in a form."""
    tags = step.resource.tags
    expected = {key: value for key, value in tags.items() if key in step.changes}
    return step.resource._replace(tags=expected)._asdict(), step.changes


def _summary(steps: Sequence[bulk.Step]) -> dict[str, Any]:
    refused = [step for step in steps if step.problem]
    allowed = [step for step in steps if not step.problem]
    return {
        'steps': [(step, _differences(step)) for step in [*refused, *allowed]],
        'changed': len({step.resource.resource_id for step in allowed}),
        'refused': len(refused),
    }


def _differences(step: bulk.Step) -> list[tuple[str, str | None, str | None]]:
    """Return each key, with its value before and after."""
    before = step.resource.tags
    return [(key, before.get(key), after) for key, after in step.changes.items()]
