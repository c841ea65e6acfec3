"""Removes the tags of resources and projects that are gone for good.

Only a service's own "not found" for that very resource counts as gone, and only for a
resource of this region. Everything is looked up before anything is removed, so if a
service does not answer, nothing is.
"""

import argparse
import collections
import dataclasses
import functools
from collections.abc import Iterable, Mapping

import tqdm

from nova_tags.jobs import base
from nova_tags.model import paging, resource_types
from nova_tags.model.records import ResourceKey
from nova_tags.model.regions import RegionMark


@dataclasses.dataclass
class _Findings:
    deleted: list[ResourceKey] = dataclasses.field(default_factory=list)
    # These have no region's mark. The first exist in this region, the others do not.
    to_mark: list[ResourceKey] = dataclasses.field(default_factory=list)
    unmarked_and_absent: list[ResourceKey] = dataclasses.field(default_factory=list)
    in_other_regions: int = 0


class _Search:
    """Asks this region's services what they do not have."""

    def __init__(self, run: base.Run) -> None:
        self._run = run
        self._operator = operator = run.service.operator
        # To anyone but an admin, other projects' resources would all be "not found".
        self._admin = admin = run.service.authentication.as_admin('purge')
        operator.require_known_region(admin)
        self._cell_uuids = operator.cell_uuids()
        self._can_ask = functools.cache(self._is_served)
        self._project_exists = functools.cache(
            functools.partial(operator.project_exists, admin)
        )

    def find(self) -> _Findings:
        findings, batch_size = _Findings(), self._run.arguments.batch_size
        with tqdm.tqdm(desc='Checking', unit=' resources', disable=None) as bar:
            for marks in self._operator.recorded_resources(batch_size):
                self._check(marks, findings)
                bar.update(len(marks))

        if count := findings.in_other_regions:
            self._run.report(f'Keeping the tags of {count} resources of other regions.')
        has_regions = len(self._admin.remote.public_urls('compute')) > 1
        may_be_shared = findings.in_other_regions or has_regions
        if self._run.arguments.include_unmarked or not may_be_shared:
            findings.deleted += findings.unmarked_and_absent
        elif count := len(findings.unmarked_and_absent):
            self._run.report(
                f'Keeping the tags of {count} resources whose region is not recorded. '
                f'If no other region has used this tag database, or all have run '
                f'purge since their upgrade, add --include-unmarked.'
            )
        return findings

    def _check(
        self, marks: Mapping[ResourceKey, RegionMark], findings: _Findings
    ) -> None:
        own, unmarked = [], []
        for resource, mark in marks.items():
            if mark.is_of(self._admin.remote.region, self._cell_uuids):
                own.append(resource)
            elif not mark.is_set:
                unmarked.append(resource)
            else:
                findings.in_other_regions += 1
        absent = self._absent([*own, *unmarked])
        findings.deleted += [resource for resource in own if resource in absent]
        for resource in unmarked:
            if resource in absent:
                findings.unmarked_and_absent.append(resource)
            elif self._can_ask(resource.resource_type):
                findings.to_mark.append(resource)

    def _absent(self, resources: Iterable[ResourceKey]) -> set[ResourceKey]:
        absent = set()
        by_type = collections.defaultdict(list)
        for resource in resources:
            if not self._project_exists(resource.project_id):
                absent.add(resource)
            elif self._can_ask(resource.resource_type):
                by_type[resource.resource_type].append(resource)
        for type_name, of_type in by_type.items():
            absent.update(self._operator.find_deleted(self._admin, type_name, of_type))
        return absent

    def _is_served(self, type_name: str) -> bool:
        if type_name not in resource_types.TYPES:
            return False
        is_served = self._operator.is_served(self._admin, type_name)
        if not is_served:
            self._run.report(
                f'Keeping all {type_name} tags: the catalog has no service for them.'
            )
        return is_served


def purge(run: base.Run) -> None:
    findings = _Search(run).find()
    if run.dry_run:
        for project_id, type_name, uuid in findings.deleted:
            run.report(f'{type_name} {uuid} in project {project_id}')
    else:
        _apply(run, findings)
    done = 'Would remove' if run.dry_run else 'Removed'
    summary = f'{done} the tags of {len(findings.deleted)} resources'
    counts = collections.Counter(key.resource_type for key in findings.deleted)
    details = ', '.join(f'{count} {name}' for name, count in sorted(counts.items()))
    run.report(f'{summary} ({details}).' if details else f'{summary}.')


def _apply(run: base.Run, findings: _Findings) -> None:
    operator, batch_size = run.service.operator, run.arguments.batch_size
    for batch in paging.batches(findings.to_mark, batch_size):
        run.before_write()
        operator.mark_as_own_region(batch)
    with tqdm.tqdm(
        desc='Removing', total=len(findings.deleted), unit=' resources', disable=None
    ) as bar:
        for batch in paging.batches(findings.deleted, batch_size):
            run.before_write()
            run.service.writer.purge(operator.context(), batch)
            operator.forget(batch)
            bar.update(len(batch))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        '--include-unmarked',
        action='store_true',
        help='take resources whose region is not recorded to be of this region',
    )
    base.add_batch_size(parser)


JOB = base.Job(
    'purge',
    'remove the tags of deleted resources and projects',
    purge,
    add_arguments,
    interval=86_400,
)
