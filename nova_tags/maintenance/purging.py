"""Removes the tags of resources and projects that are gone for good.

Only a service's own "not found" for that very resource counts as gone. Everything is
looked up before anything is removed, so if a service does not answer, nothing is.
"""

import collections
import functools
from collections.abc import Callable

import tqdm

from nova_tags import conf as options
from nova_tags.backends import nova, remote
from nova_tags.client import service_login
from nova_tags.model import errors, paging
from nova_tags.model.records import Holder
from nova_tags.resources import base, types
from nova_tags.resources.caller import Caller
from nova_tags.service import Service


def find(
    service: Service, batch_size: int, note: Callable[[str], None]
) -> list[Holder]:
    caller = _admin(service)

    @functools.cache
    def project_is_gone(project_id: str) -> bool:
        return caller.remote.probe(remote.KEYSTONE, f'/projects/{project_id}') is None

    @functools.cache
    def can_ask(type_name: str) -> bool:
        if not (served := types.TYPES[type_name].is_served(caller)):
            note(f'Keeping all {type_name} tags: the catalog has no service for them.')
        return served

    gone = []
    with tqdm.tqdm(desc='Checking', unit=' resources', disable=None) as bar:
        for batch in service.writer.holders(batch_size):
            by_type = collections.defaultdict(list)
            for holder in batch:
                type_name = holder.resource_type
                if project_is_gone(holder.project_id):
                    gone.append(holder)
                elif type_name in types.TYPES and can_ask(type_name):
                    by_type[types.TYPES[type_name]].append(holder)
            for each_type, holders in by_type.items():
                gone += _deleted_or_transferred(caller, each_type, holders)
            bar.update(len(batch))
    return gone


def _deleted_or_transferred(
    admin: Caller, kind: base.ResourceType, holders: list[Holder]
) -> list[Holder]:
    owners = kind.owners(admin, {each.resource_id for each in holders})

    def is_kept(holder: Holder) -> bool:
        return holder.resource_id in owners and (
            kind.can_be_shared
            or owners[holder.resource_id] in (None, holder.project_id)
        )

    return [each for each in holders if not is_kept(each)]


def remove(service: Service, holders: list[Holder], batch_size: int) -> None:
    with tqdm.tqdm(
        desc='Removing', total=len(holders), unit=' resources', disable=None
    ) as bar:
        for batch in paging.batches(holders, batch_size):
            service.writer.forget(nova.admin_context(), batch)
            bar.update(len(batch))


def _admin(service: Service) -> Caller:
    login = service_login.load(service.conf, options.GROUP)
    token = login and login.get_access(service.http)
    # To anyone else, other projects' resources would all be "not found".
    if not (login and token and 'admin' in token.role_names):
        raise errors.Forbidden(
            'purge needs a login with the admin role, in [ec2_tags] or '
            '[keystone_authtoken].'
        )
    return service.caller(nova.admin_context(token.project_id), login)
