"""The changes that a user has made in a spreadsheet."""

import collections
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from nova_tags.client import (
    api,
    baseline,
    bulk,
    cells,
    hints,
    records,
    sheet_limits,
    spreadsheet,
    type_names,
)
from nova_tags.client.baseline import Baseline
from nova_tags.model import errors, ids, paging, resource_types, rules
from nova_tags.model.errors import quoted, quoted_value

# For more rows than this, listing the project is quicker than asking for each id.
_MAX_ASKED_BY_ID = 10 * bulk.IDS_PER_QUERY


class Plan(NamedTuple):
    # A step with a problem is a conflict with someone else's change.
    steps: list[bulk.Step]
    warnings: list[str]


class _EditedRow(NamedTuple):
    row: spreadsheet.Row
    baseline: Baseline | None
    # The cells that differ from the baseline or, with no baseline, all of them.
    cells: Mapping[str, str | None]


class _Gone(errors.InvalidInput):
    pass


def plan(client: api.Client, content: bytes, remove_empty: bool = False) -> Plan:
    """Plan an import, or raise BadRows if the cloud would refuse an edit.

    In a row with no baseline, an empty cell removes a tag only with ``remove_empty``.
    """
    rows, warnings = spreadsheet.read(content)
    edited = list(_edited_rows(rows))
    planner = _Planner(
        _ResourceIndex(client, [edit.row for edit in edited]),
        remove_empty,
        is_csv=not spreadsheet.is_workbook(content),
    )
    for edit in edited:
        planner.add(edit)
    steps = bulk.dry_run(client, planner.steps)
    problems = planner.problems + [
        (line, checked.problem)
        for line, planned, checked in zip(
            planner.lines, planner.steps, steps, strict=True
        )
        if checked.problem and not planned.problem
    ]
    if problems:
        raise sheet_limits.BadRows(problems)
    if remove_empty and rows and all(row.baseline for row in rows):
        warnings.append(
            'The file has a baseline, so only the cells that were emptied remove tags.'
        )
    return Plan(steps, [*warnings, *planner.warnings(), *_about_twin_keys(steps)])


def _edited_rows(rows: Sequence[spreadsheet.Row]) -> Iterator[_EditedRow]:
    # By id, since a sort that leaves out the baseline's column parts it from its row.
    decoded = [baseline.decode(row.baseline) if row.baseline else None for row in rows]
    by_id = {found.resource_id: found for found in decoded if found}
    for row, own in zip(rows, decoded, strict=True):
        resource_id = _normalized_id(row)
        # Two exports can be joined in one file, each with its own baseline.
        original = (
            own if own and own.resource_id == resource_id else by_id.get(resource_id)
        )
        if not original:
            yield _EditedRow(row, None, row.tags)
            continue
        edited = {
            key: value
            for key, value in row.tags.items()
            if not original.holds(key, value)
        }
        if edited:
            yield _EditedRow(row, original, edited)


class _Planner:
    def __init__(
        self, index: '_ResourceIndex', remove_empty: bool, is_csv: bool
    ) -> None:
        self._is_csv = is_csv
        self._index = index
        self._remove_empty = remove_empty
        self._first_rows: dict[str, _EditedRow] = {}
        self._renamed: list[str] = []
        self._ignored_keys: set[str] = set()
        self._kept_tags = 0
        self.problems: list[tuple[int, str]] = []
        # Each step, and the line that it comes from.
        self.steps: list[bulk.Step] = []
        self.lines: list[int] = []

    def add(self, edit: _EditedRow) -> None:
        try:
            steps = self._steps_for(edit)
        except errors.InvalidInput as error:
            if not (edit.baseline and isinstance(error, _Gone)):
                self.problems.append((edit.row.line, str(error)))
                return
            why = 'it has been deleted since the export, or is in another project'
            steps = [bulk.Step(_as_exported(edit.row), edit.cells, why)]
        self.steps += steps
        self.lines += [edit.row.line] * len(steps)

    def warnings(self) -> Iterator[str]:
        yield from self._renamed
        for key in sorted(self._ignored_keys):
            yield f'The column for {quoted(key)} is ignored, as the key is reserved.'
        if self._kept_tags:
            yield (
                f'Tags with an empty cell are kept ({self._kept_tags} in all), since '
                f'their rows have no baseline. To remove them, choose to remove empty '
                f'cells (--remove-empty).'
            )

    def _steps_for(self, edit: _EditedRow) -> list[bulk.Step]:
        row = edit.row
        resource = self._index.find(row)
        first = self._first_rows.setdefault(resource.resource_id, edit)
        if first is not edit:
            if edit.cells != first.cells:
                raise errors.InvalidInput(
                    f'Line {first.row.line} gives the same resource other tags.'
                )
            return []
        if row.name and row.name != resource.name:
            self._renamed.append(
                f'Line {row.line}: {resource.resource_id} is named '
                f'{quoted(resource.name or "")}, not {quoted(row.name)}. '
                'Names are not imported.'
            )
        changes = {
            key: value
            for key, value in edit.cells.items()
            if resource.tags.get(key) != value
        }
        if not edit.baseline:
            changes = self._without_doubtful(changes)
        _check_changes(row, changes)
        if changes and row.baseline and not baseline.decode(row.baseline):
            why = 'its baseline is damaged, so it cannot be told what was edited'
            return [bulk.Step(resource, changes, why)]
        conflicts = list(self._conflicts(resource, edit.baseline, changes))
        for conflict in conflicts:
            for key in conflict.changes:
                del changes[key]
        return [*bulk.plan_update([resource], changes), *conflicts]

    def _without_doubtful(
        self, changes: Mapping[str, str | None]
    ) -> dict[str, str | None]:
        """With no baseline, a cell may just be older than its tag."""
        certain = {}
        for key, value in changes.items():
            if rules.is_reserved(key):
                self._ignored_keys.add(key)
            elif value is None and not self._remove_empty:
                self._kept_tags += 1
            else:
                certain[key] = value
        return certain

    def _conflicts(
        self,
        resource: records.Resource,
        original: Baseline | None,
        changes: Mapping[str, str | None],
    ) -> Iterator[bulk.Step]:
        if not original:
            return
        for key, value in changes.items():
            exported, current = original.value_of(key), resource.tags.get(key)
            values = (
                f'{quoted(key)} was {quoted_value(exported)} in the export, is '
                f'{quoted_value(value)} in the file'
            )
            # A workbook's cells have no quote to protect them once they are in CSV.
            is_unprotected = cells.write(exported) != cells.write_as_text(exported)
            if not original.holds(key, current):
                now = f'is {quoted_value(current)} in the cloud now'
                yield bulk.Step(
                    resource, {key: value}, f'conflict: {values}, and {now}'
                )
            elif self._is_csv and original.is_from_workbook and is_unprotected:
                cause = 'which saving as CSV may have caused. Import the workbook'
                yield bulk.Step(resource, {key: value}, f'{values}, {cause}')


def _as_exported(row: spreadsheet.Row) -> records.Resource:
    resource_id = row.resource_id or ''
    type_name = row.resource_type or 'resource'
    return records.Resource(type_name, resource_id, resource_id, row.name, tags={})


def _about_twin_keys(steps: Iterable[bulk.Step]) -> Iterable[str]:
    found: list[str] = []
    for step in steps:
        written = [key for key, value in step.changes.items() if value is not None]
        kept = step.resource.tags.keys() - step.changes.keys()
        found += hints.about_twin_keys(written, kept)
    return dict.fromkeys(found)


def _check_changes(row: spreadsheet.Row, changes: Mapping[str, str | None]) -> None:
    # Here, since a request that is too large would be refused without its line.
    rules.Edit.of(changes)
    # A file that was cut short must not pass for a wish to remove tags.
    if lost := [key for key in row.cut_off if key in changes]:
        raise errors.InvalidInput(
            f'It ends before the cell for {quoted(lost[0])}. '
            'To remove that tag, give it an empty cell.'
        )


class _ResourceIndex:
    """The resources that rows may mean."""

    def __init__(self, client: api.Client, rows: Sequence[spreadsheet.Row]) -> None:
        self._by_id: dict[str, list[records.Resource]] = collections.defaultdict(list)
        self._by_name: dict[str, list[records.Resource]] = collections.defaultdict(list)
        self._known_types = client.info()['resource_types']
        stated = {row.resource_type for row in rows}
        types = [name for name in self._known_types if name in stated or None in stated]
        if not types:
            return
        wanted = {_normalized_id(row) for row in rows}
        if len(wanted) > _MAX_ASKED_BY_ID or not all(map(ids.parse, wanted)):
            self._add(client.resources(types))
        # What is only shared with the project is listed when it is asked for by id.
        others = wanted - set(self._by_id)
        for batch in paging.batches(
            sorted(filter(ids.parse, others)), bulk.IDS_PER_QUERY
        ):
            self._add(client.resources(types, resource_id=batch))

    def find(self, row: spreadsheet.Row) -> records.Resource:
        if row.resource_type not in (None, *self._known_types):
            raise errors.InvalidInput(
                f'{quoted(row.resource_type or "")} is not a resource type. '
                f'Use: {type_names.listed(self._known_types)}'
            )
        if row.resource_id:
            wanted, found = (
                f'id {quoted(row.resource_id)}',
                self._by_id[_normalized_id(row)],
            )
        elif row.name:
            wanted, found = f'name {quoted(row.name)}', self._by_name[row.name]
        else:
            raise errors.InvalidInput('It has neither a resource_id nor a name.')
        matches = {
            resource.resource_id: resource
            for resource in found
            if row.resource_type in (None, resource.resource_type)
        }
        if not matches:
            noun = resource_types.noun(row.resource_type or 'resource')
            raise _Gone(f'No {noun} has the {wanted}.')
        if len(matches) > 1:
            raise errors.InvalidInput(
                f'Several resources have the {wanted}: {", ".join(matches)}'
            )
        return matches.popitem()[1]

    def _add(self, resources: Iterable[records.Resource]) -> None:
        for resource in resources:
            self._by_id[resource.resource_id].append(resource)
            self._by_id[resource.ec2_id].append(resource)
            self._by_name[resource.name or ''].append(resource)


def _normalized_id(row: spreadsheet.Row) -> str:
    text = (row.resource_id or '').lower()
    parsed = ids.parse(text)
    if parsed and parsed.uuid_prefix and not parsed.prefix:
        return parsed.uuid_prefix
    return text
