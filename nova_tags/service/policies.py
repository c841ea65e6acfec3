"""Setting, showing and deleting tag policies.

A policy for the caller's project alone is that project's. Any other is the cloud's.
For a caller whose scope is all projects, a name always means a policy of the cloud.
"""

import functools
import itertools
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from nova_tags import policy as rule
from nova_tags.model import compliance, errors, job_runs, policies, resource_types
from nova_tags.model.errors import quoted
from nova_tags.model.policies import Policy
from nova_tags.providers import keystone
from nova_tags.providers.caller import Caller
from nova_tags.service import bound_projects, policy_gaps, policy_validation
from nova_tags.service.access import Access
from nova_tags.service.directory import Directory
from nova_tags.service.job_runs import JobRuns
from nova_tags.store.policies import PolicyStore

_MAX_WARNINGS = 20


class Stored(NamedTuple):
    policy: Policy
    # How it contradicts others, and what of it cannot be enforced.
    warnings: list[str]
    gaps: list[str]


class PolicyService:
    def __init__(
        self,
        access: Access,
        store: PolicyStore,
        directory: Directory,
        jobs: JobRuns,
        can_notify: bool = False,
    ) -> None:
        self._can_notify = can_notify
        self._directory = directory
        self._jobs = jobs
        self._access = access
        self._store = store

    def visible(self, caller: Caller) -> list[Policy]:
        """Return those that the project owns or is bound by, the cloud's first."""
        self._access.require_read(caller)
        project_id = caller.scope.project_id
        found = self._store.read(None if project_id is None else [project_id])
        if project_id is None or self._may_write_cloud_policies(caller):
            return found
        return [
            policy.as_seen_by(project_id)
            for policy in found
            if policy.binds(project_id)
        ]

    def get(self, caller: Caller, name: str) -> Policy:
        """Where the project and the cloud use one name, it means the project's."""
        found = [policy for policy in self.visible(caller) if policy.name == name]
        if caller.scope.is_all_projects:
            found = [policy for policy in found if policy.project_id is None]
        if found:
            return found[-1]
        raise errors.NoSuchPolicy(name)

    def views(self, caller: Caller, found: Iterable[Policy]) -> list[dict[str, Any]]:
        """Add the project's tags that each policy refers to, which clients need."""
        find_tags = self._directory.project_tags(caller.remote)
        views = []
        for policy in found:
            view = policy.view
            if policy.project_keys and not caller.scope.is_all_projects:
                tags = find_tags(caller.project_id)
                view['project_tags'] = {
                    key: tags[key] for key in policy.project_keys & tags.keys()
                }
            views.append(view)
        return views

    def enforced_scopes(
        self, caller: Caller, known_revision: str | None
    ) -> tuple[str, list[Policy] | None]:
        """Return the policies' revision and, if it is new, whom the enforced bind."""
        self._access.require(caller, rule.READ_BOUND_PROJECTS)
        revision = self._store.revision()
        self._jobs.record_filter_poll()
        if revision == known_revision:
            return revision, None
        enforced = compliance.enforced(self._store.read(None))
        return revision, [policy.without_rules() for policy in enforced]

    def draft(self, caller: Caller, name: str, given: Any) -> Policy:
        document = policy_validation.parse(name, given, caller.project_id)
        document = policy_validation.with_project_ids(
            document, functools.partial(keystone.resolve_project, caller)
        )
        is_own = set(document['projects']) == {caller.project_id}
        is_own = is_own and not caller.scope.is_all_projects
        return Policy(name, caller.project_id if is_own else None, document)

    def set(
        self, caller: Caller, name: str, given: Any, dry_run: bool = False
    ) -> Stored:
        self._access.require(caller, rule.WRITE_POLICIES)
        new = self.draft(caller, name, given)
        stored = self._store.read([caller.project_id] if new.project_id else None)
        owners = {
            policy.project_id
            for policy in stored
            if policy.name == name and policy.binds(caller.project_id)
        }
        if owners == {None}:
            # It replaces the policy that this name means to the caller.
            new = Policy(name, None, new.document)
        if new.project_id is None:
            self._require_cloud(caller, name)

        running = self._jobs.running()
        replaced = {new.project_id}
        is_widened = new.project_id is None and caller.project_id in owners
        if is_widened and not caller.scope.is_all_projects:
            replaced.add(caller.project_id)
        if not dry_run:
            self._write(new, replaced)
            services = [resource_types.NOVA]
            if job_runs.CINDER_FILTER in running:
                services.append(resource_types.CINDER)
            bound_projects.wait_for_workers(new, stored, services)
        others = [
            policy
            for policy in stored
            if policy.name != name or policy.project_id not in replaced
        ]
        contradictions = (
            f'It contradicts {_described(other)}: {cause}.'
            for other in others
            for cause in policies.contradictions(new, other)
        )
        gaps = list(policy_gaps.find(new, running))
        gaps += policy_gaps.of_lifecycle_rules(new, running, self._can_notify)
        warnings = itertools.chain(
            policy_gaps.unprotected_guards(new, others), contradictions
        )
        return Stored(new, list(itertools.islice(warnings, _MAX_WARNINGS)), gaps)

    def _write(self, new: Policy, replaced_owners: Collection[str | None]) -> None:
        def put(documents: dict[str, Any]) -> None:
            documents[new.name] = new.document
            if len(documents) > policies.MAX_POLICIES:
                raise errors.TooManyPolicies(
                    f'A project, or the cloud, can have at most '
                    f'{policies.MAX_POLICIES} tag policies'
                )

        self._store.change(new.project_id, put)
        for owner in replaced_owners:
            if owner != new.project_id:
                self._store.change(
                    owner, lambda documents: documents.pop(new.name, None)
                )

    def delete(self, caller: Caller, name: str) -> None:
        self._access.require(caller, rule.WRITE_POLICIES)
        owner = self.get(caller, name).project_id
        if owner is None:
            self._require_cloud(caller, name)
        self._store.change(owner, lambda documents: documents.pop(name, None))

    def _may_write_cloud_policies(self, caller: Caller) -> bool:
        return self._access.has_privilege(caller, rule.WRITE_CLOUD_POLICIES)

    def _require_cloud(self, caller: Caller, name: str) -> None:
        if not self._may_write_cloud_policies(caller):
            raise errors.Forbidden(
                f"The tag policy {quoted(name)} is the cloud's, or would bind other "
                f'projects. That needs {rule.WRITE_CLOUD_POLICIES}.'
            )


def _described(policy: Policy) -> str:
    owner = f'project {policy.project_id}' if policy.project_id else 'the cloud'
    return f'the policy {quoted(policy.name)} of {owner}'
