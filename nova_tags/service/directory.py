"""Keystone's users and projects, which a member may not look up itself.

Nova's own login asks for them, so pass only ids that the caller's resources hold.
"""

import contextlib
import threading
from urllib import parse

import cachetools

from nova_tags.backends.services import KEYSTONE
from nova_tags.model import errors
from nova_tags.model.records import ApiRecord
from nova_tags.providers.caller import Caller

_CACHE_SIZE = 10_000
_CACHE_SECONDS = 60


class Directory:
    """One for each process. A name that cannot be had is None."""

    def __init__(self) -> None:
        self._answers: cachetools.TTLCache[str, ApiRecord] = cachetools.TTLCache(
            _CACHE_SIZE, _CACHE_SECONDS
        )
        self._lock = threading.Lock()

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
