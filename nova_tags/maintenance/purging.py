"""Removes the tags of resources and projects that are gone for good.

Only a service's own "not found" for that very resource counts as gone. Everything is
looked up before anything is removed, so if a service does not answer, nothing is.
"""

import collections
import functools
import itertools
from collections.abc import Callable

import tqdm

from nova_tags.backends import cloud, nova, services
from nova_tags.model import errors, paging
from nova_tags.model.records import Holder
from nova_tags.resources import types
from nova_tags.resources.caller import Caller
from nova_tags.service import Service


def find(
    service: Service, batch_size: int, note: Callable[[str], None]
) -> list[Holder]:
    caller = _admin(service)

    @functools.cache
    def project_is_gone(project_id: str) -> bool:
        return caller.remote.probe(services.KEYSTONE, f'/projects/{project_id}') is None

    @functools.cache
    def can_ask(type_name: str) -> bool:
        if not (served := types.TYPES[type_name].is_served(caller)):
            note(f'Keeping all {type_name} tags: the catalog has no service for them.')
        return served

    gone = []
    with tqdm.tqdm(desc='Checking', unit=' resources', disable=None) as bar:
        for batch in itertools.chain(
            service.writer.holders(batch_size), service.guests.never_tagged(batch_size)
        ):
            by_type = collections.defaultdict(list)
            for holder in batch:
                type_name = holder.resource_type
                if project_is_gone(holder.project_id):
                    gone.append(holder)
                elif type_name in types.TYPES and can_ask(type_name):
                    by_type[types.TYPES[type_name]].append(holder)
            for each_type, holders in by_type.items():
                gone += each_type.gone(caller, holders)
            bar.update(len(batch))
    return gone


def remove(service: Service, holders: list[Holder], batch_size: int) -> None:
    with tqdm.tqdm(
        desc='Removing', total=len(holders), unit=' resources', disable=None
    ) as bar:
        for batch in paging.batches(holders, batch_size):
            service.guests.forget(batch)
            service.writer.forget(nova.admin_context(), batch)
            bar.update(len(batch))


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
