"""Removes the tags of resources and projects that are gone for good.

Only a service's own "not found" for that very resource counts as gone, and only for a
resource of this region. Everything is looked up before anything is removed, so if a
service does not answer, nothing is.
"""

import collections
import functools
from collections.abc import Callable, Iterable
from typing import NamedTuple

import tqdm

from nova_tags.backends import cloud, nova, services
from nova_tags.model import errors, paging
from nova_tags.model.records import Holder
from nova_tags.resources import types
from nova_tags.resources.caller import Caller
from nova_tags.service import Service


class Findings(NamedTuple):
    gone: list[Holder]
    # These have no region's mark yet, and exist in this region.
    to_mark: list[Holder]


def find(
    service: Service, batch_size: int, note: Callable[[str], None], owns_unmarked: bool
) -> Findings:
    """With ``owns_unmarked``, the operator vouches for the rows that have no region."""
    admin = _admin(service)
    checker = _Checker(admin, note)
    region_name, cell_uuids = admin.remote.region, nova.cell_uuids()
    gone, unmarked_and_absent, to_mark = [], [], []
    elsewhere = 0
    with tqdm.tqdm(desc='Checking', unit=' resources', disable=None) as bar:
        for marks in service.writer.holders(batch_size):
            own = [
                h for h, mark in marks.items() if mark.is_of(region_name, cell_uuids)
            ]
            unmarked = [holder for holder, mark in marks.items() if not mark.is_set]
            elsewhere += len(marks) - len(own) - len(unmarked)
            absent = checker.absent([*own, *unmarked])
            gone += [each for each in own if each in absent]
            for holder in unmarked:
                if holder in absent:
                    unmarked_and_absent.append(holder)
                elif checker.can_ask(holder.resource_type):
                    to_mark.append(holder)
            bar.update(len(marks))

    if elsewhere:
        note(f'Keeping the tags of {elsewhere} resources of other regions.')
    may_be_shared = elsewhere or len(admin.remote.public_urls('compute')) > 1
    if owns_unmarked or not may_be_shared:
        gone += unmarked_and_absent
    elif unmarked_and_absent:
        note(
            f'Keeping the tags of {len(unmarked_and_absent)} resources whose region is '
            f'not recorded. If no other region has used this tag database, or all have '
            f'run purge since their upgrade, add --include-unmarked.'
        )
    return Findings(gone, to_mark)


def apply(service: Service, findings: Findings, batch_size: int) -> None:
    for batch in paging.batches(findings.to_mark, batch_size):
        service.writer.mark_as_own_region(batch)
    with tqdm.tqdm(
        desc='Removing', total=len(findings.gone), unit=' resources', disable=None
    ) as bar:
        for batch in paging.batches(findings.gone, batch_size):
            service.guests.forget(batch)
            service.writer.forget(nova.admin_context(), batch)
            bar.update(len(batch))


class _Checker:
    """Asks this region's services what they do not have."""

    def __init__(self, admin: Caller, note: Callable[[str], None]) -> None:
        self._admin = admin
        self._note = note
        self.can_ask = functools.cache(self._can_ask)
        self._project_is_gone = functools.cache(self._ask_for_project)

    def absent(self, holders: Iterable[Holder]) -> set[Holder]:
        absent = set()
        by_type = collections.defaultdict(list)
        for holder in holders:
            if self._project_is_gone(holder.project_id):
                absent.add(holder)
            elif self.can_ask(holder.resource_type):
                by_type[types.TYPES[holder.resource_type]].append(holder)
        for resource_type, some in by_type.items():
            absent.update(resource_type.gone(self._admin, some))
        return absent

    def _ask_for_project(self, project_id: str) -> bool:
        path = f'/projects/{project_id}'
        return self._admin.remote.probe(services.KEYSTONE, path) is None

    def _can_ask(self, type_name: str) -> bool:
        if type_name not in types.TYPES:
            return False
        is_served = types.TYPES[type_name].is_served(self._admin)
        if not is_served:
            self._note(
                f'Keeping all {type_name} tags: the catalog has no service for them.'
            )
        return is_served


def _admin(service: Service) -> Caller:
    login = service.cloud.login
    caller = login and service.caller(nova.admin_context(), login, cloud.Budget())
    # To anyone else, other projects' resources would all be "not found".
    if not (caller and 'admin' in (caller.remote.token.role_names or ())):
        raise errors.Forbidden(
            'purge needs a login with the admin role, in [ec2_tags] or '
            '[keystone_authtoken].'
        )
    caller.remote.require_known_region()
    return caller
