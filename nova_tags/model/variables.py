"""What the variables stand for in a policy."""

import dataclasses
from collections.abc import Callable

from nova_tags.model import times
from nova_tags.model.project_tags import ProjectTags


def _unknown() -> None:
    return None


@dataclasses.dataclass(frozen=True)
class Variables:
    """Each is looked up only if a rule asks for it, since that may take a call."""

    user: Callable[[], str | None] = _unknown
    project: Callable[[], str | None] = _unknown
    # None means the tags that the API has sent along with each policy.
    project_tags: Callable[[], ProjectTags] | None = None

    @classmethod
    def of_login(cls, user: str | None, project: str | None) -> 'Variables':
        return cls(lambda: user, lambda: project)

    def get(self, name: str) -> str | None:
        if name == 'date':
            return times.now().date().isoformat()
        return self.user() if name == 'user' else self.project()


NAMES = {'user', 'project', 'date'}
