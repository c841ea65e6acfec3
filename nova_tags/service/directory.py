"""Keystone's users and projects, which a member may not look up itself.

Nova's own login asks for them, so pass only ids that the caller's resources hold.
"""

import contextlib
import functools
import threading
from collections.abc import Callable, Iterable
from urllib import parse

import cachetools
from oslo_context import context

from nova_tags.backends.cloud import Cloud
from nova_tags.backends.remote import Remote
from nova_tags.backends.services import KEYSTONE
from nova_tags.model import errors, string_tags
from nova_tags.model.policies import Policy
from nova_tags.model.project_tags import ProjectTags
from nova_tags.model.records import ApiRecord
from nova_tags.providers.caller import Caller
from nova_tags.service.enforcement import PolicySets

_CACHE_SIZE = 10_000
_CACHE_SECONDS = 60


class Directory:
    """One for each process. A name that cannot be had is None."""

    def __init__(self, cloud: Cloud) -> None:
        self._cloud = cloud
        self._answers: cachetools.TTLCache[str, ApiRecord] = cachetools.TTLCache(
            _CACHE_SIZE, _CACHE_SECONDS
        )
        self._lock = threading.Lock()

    def policy_sets(self, caller: Caller, policies: Iterable[Policy]) -> PolicySets:
        find = self.project_tags(caller.remote, caller.scope.is_all_projects)
        return PolicySets(policies, caller.context, find)

    def user_name(self, caller: Caller, user_id: str | None) -> str | None:
        if not user_id:
            return None
        if user_id == caller.context.user_id:
            return caller.context.user_name
        answer = self._get_if_possible(caller, f'/users/{parse.quote(user_id, "")}')
        return answer.get('user', {}).get('name')

    def user_ids(self, caller: Caller, name: str) -> set[str]:
        """Each domain can have a user of that name."""
        if name == caller.context.user_name:
            return {caller.context.user_id or ''}
        query = parse.urlencode({'name': name})
        users = self._get_if_possible(caller, f'/users?{query}').get('users', [])
        return {user['id'] for user in users}

    def project_name(self, caller: Caller, project_id: str) -> str | None:
        if project_id == caller.project_id:
            return caller.context.project_name
        path = f'/projects/{parse.quote(project_id, "")}'
        return self._get_if_possible(caller, path).get('project', {}).get('name')

    def project_names(self, caller: Caller) -> Callable[[str], str | None]:
        """Return what names a project in the caller's scope, unless it is deleted.

        It raises if Keystone cannot tell.
        """
        if not caller.scope.is_all_projects:
            return lambda project_id: caller.context.project_name

        @functools.cache
        def listing() -> tuple[dict[str, str], bool]:
            answer = caller.remote.probe(KEYSTONE, '/projects') or {}
            names = {project['id']: project['name'] for project in answer['projects']}
            return names, bool(answer.get('truncated'))

        def name_of(project_id: str) -> str | None:
            names, is_truncated = listing()
            if project_id in names or not is_truncated:
                return names.get(project_id)
            path = f'/projects/{parse.quote(project_id, "")}'
            return (
                (caller.remote.probe(KEYSTONE, path) or {})
                .get('project', {})
                .get('name')
            )

        return name_of

    def project_names_if_possible(self, caller: Caller) -> Callable[[str], str | None]:
        """After Keystone's first failure, no project has a name."""
        name_of, has_failed = self.project_names(caller), False

        def name_if_possible(project_id: str) -> str | None:
            nonlocal has_failed
            try:
                return None if has_failed else name_of(project_id)
            except (errors.Unavailable, errors.Forbidden):
                has_failed = True
                return None

        return name_if_possible

    def user_email(self, admin: Caller, user_id: str) -> str | None:
        answer = admin.remote.probe(KEYSTONE, f'/users/{parse.quote(user_id, "")}')
        email = (answer or {}).get('user', {}).get('email')
        return email.strip() if isinstance(email, str) else None

    def project_tags(
        self, remote: Remote | None, expects_many: bool = False
    ) -> Callable[[str], ProjectTags]:
        """Return what finds a project's tags, for one request. It may raise.

        They are never cached for longer, since policies enforce them.
        """
        listed = functools.cache(self._tags_by_project)

        @functools.cache
        def find(project_id: str) -> ProjectTags:
            path = f'/projects/{parse.quote(project_id, "")}'
            # The caller's own token first, as Nova's login need not be an admin's.
            for asker in filter(None, [remote, self._own_remote()]):
                with contextlib.suppress(errors.Forbidden):
                    if expects_many and project_id in listed(asker):
                        return listed(asker)[project_id]
                    return _tags_of(
                        (asker.probe(KEYSTONE, path) or {}).get('project', {})
                    )
            raise errors.Unavailable("Keystone's record of the project")

        return find

    def _tags_by_project(self, remote: Remote) -> dict[str, ProjectTags]:
        projects = (remote.get(KEYSTONE, '/projects') or {}).get('projects', [])
        return {project['id']: _tags_of(project) for project in projects}

    def _own_remote(self) -> Remote | None:
        login, request_id = self._cloud.login, context.generate_request_id()
        return login and Remote(self._cloud, login, request_id, self._cloud.budget())

    def _get_if_possible(self, caller: Caller, path: str) -> ApiRecord:
        with contextlib.suppress(errors.Unavailable, errors.Forbidden):
            return self._get(caller, path)
        return {}

    def _get(self, caller: Caller, path: str) -> ApiRecord:
        with self._lock:
            answer = self._answers.get(path)
        if answer is None:
            answer = caller.remote.as_service.get(KEYSTONE, path) or {}
            with self._lock:
                self._answers[path] = answer
        return answer


def _tags_of(project: ApiRecord) -> ProjectTags:
    values = string_tags.values_by_key(project.get('tags', ()))
    return {key: sorted(values[key]) for key in values}
