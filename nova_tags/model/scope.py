"""The projects that a request covers."""

from typing import NamedTuple


class Scope(NamedTuple):
    # None stands for every project.
    project_id: str | None

    @property
    def is_all_projects(self) -> bool:
        return self.project_id is None

    def includes(self, project_id: str | None) -> bool:
        return self.is_all_projects or project_id == self.project_id


ALL_PROJECTS = Scope(None)
