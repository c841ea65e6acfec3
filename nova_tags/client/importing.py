"""The changes that make resources' tags those in a spreadsheet."""

import collections
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from nova_tags.client import api, bulk, csv_records, hints, records, spreadsheet
from nova_tags.model import errors, ids, paging, rules
from nova_tags.model.errors import quoted

# As many as keep a URL under the 4 KiB that uWSGI takes by default.
IDS_PER_QUERY = 50


class Plan(NamedTuple):
    steps: list[bulk.Step]
    warnings: list[str]


def plan(client: api.Client, content: bytes) -> Plan:
    """Plan an import, or raise BadRows if the cloud would refuse any row of it."""
    rows, warnings = spreadsheet.read(content)
    index = _ResourceIndex(client, rows)
    first_rows: dict[str, spreadsheet.Row] = {}
    problems, lines, steps = [], [], []
    for row in rows:
        try:
            resource = index.find(row)
            first = first_rows.setdefault(resource.resource_id, row)
            _check_row(row, resource, first)
        except errors.InvalidInput as error:
            problems.append((row.line, str(error)))
            continue
        if row.name and row.name != resource.name:
            warnings.append(
                f'Line {row.line}: {resource.resource_id} is named '
                f'{quoted(resource.name or "")}, not {quoted(row.name)}. '
                'Names are not imported.'
            )
        if row is first and (planned := bulk.plan_update([resource], row.tags)):
            lines.append(row.line)
            steps += planned
    problems += [
        (line, step.problem)
        for line, step in zip(lines, bulk.dry_run(client, steps), strict=True)
        if step.problem
    ]
    if problems:
        raise csv_records.BadRows(problems)
    return Plan(steps, [*warnings, *_about_twin_keys(steps)])


def _about_twin_keys(steps: Iterable[bulk.Step]) -> Iterable[str]:
    found: list[str] = []
    for step in steps:
        written = [key for key, value in step.changes.items() if value is not None]
        kept = step.resource.tags.keys() - step.changes.keys()
        found += hints.about_twin_keys(written, kept)
    return dict.fromkeys(found)


def _check_row(
    row: spreadsheet.Row, resource: records.Resource, first: spreadsheet.Row
) -> None:
    if row.tags != first.tags:
        raise errors.InvalidInput(
            f'Line {first.line} gives the same resource other tags.'
        )
    # Here, since a request that is too large would be refused without its line.
    rules.check_tags(
        {key: value for key, value in row.tags.items() if value is not None}
    )
    # A file that was cut short must not pass for a wish to remove tags.
    if lost := [key for key in row.cut_off if key in resource.tags]:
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
        self._add(client.resources(types))
        # What is only shared with the project is listed when it is asked for by id.
        others = {_normalized_id(row) for row in rows} - set(self._by_id)
        for batch in paging.batches(sorted(filter(ids.parse, others)), IDS_PER_QUERY):
            self._add(client.resources(types, resource_id=batch))

    def find(self, row: spreadsheet.Row) -> records.Resource:
        if row.resource_type not in (None, *self._known_types):
            raise errors.InvalidInput(
                f'{quoted(row.resource_type or "")} is not a resource type. '
                f'Use: {", ".join(self._known_types)}'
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
            noun = row.resource_type or 'resource'
            raise errors.InvalidInput(f'No {noun} has the {wanted}.')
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
