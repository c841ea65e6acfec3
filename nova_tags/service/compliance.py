"""What breaks which policy, by the rule that also refuses writes."""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from nova_tags.model import compliance, errors, filters, inheritance, paging
from nova_tags.model.policies import Policy
from nova_tags.model.records import ResourceKey, Tags
from nova_tags.model.variables import Variables
from nova_tags.providers.caller import Caller
from nova_tags.service.directory import Directory
from nova_tags.service.inventory import Entry, Inventory
from nova_tags.service.policies import PolicyService
from nova_tags.service.search import TagSearch


class Finding(NamedTuple):
    entry: Entry
    violation: compliance.Violation
    repair: dict[str, str | None] | None


class Share(NamedTuple):
    covered: int
    failing: int


class ComplianceService:
    def __init__(
        self, policies: PolicyService, inventory: Inventory, directory: Directory
    ) -> None:
        self._directory = directory
        self._policies = policies
        self._inventory = inventory

    def report(
        self,
        caller: Caller,
        identity: Sequence[filters.Filter],
        names: Collection[str],
        draft: Policy | None,
        limit: int,
        marker: str | None,
    ) -> tuple[list[Finding], str | None]:
        """Return a page of findings, and the next page's marker."""
        stored = self._policies.visible(caller)
        if unknown := set(names) - {policy.name for policy in stored}:
            raise errors.NoSuchPolicy(min(unknown))
        named = {policy for policy in stored if not names or policy.name in names}
        chosen = {draft} if draft else named
        # A repair has to suit the other policies too.
        policy_sets = self._directory.policy_sets(
            caller, [*stored, *filter(None, [draft])]
        )
        filters.check_limits(identity)
        search = TagSearch(caller, identity)
        search.types = [
            name
            for name in search.types
            if any(policy.covers(name) for policy in chosen)
        ]

        # A marker is the last resource done, then how far the page got into the next.
        position = paging.decode(marker, 7) if marker else [''] * 7
        last_type, last_id, resume_id, *resume_at = position
        after = [last_type, last_id]
        page: list[Finding] = []
        entries = self._inventory.owned(caller, search, after)
        for examined, entry in enumerate(entries):
            if examined == paging.MAX_EXAMINED:
                return page, paging.encode([*after, *[''] * 5])
            policy_set = policy_sets.of_resource(entry.resource_key).with_variables(
                self._variables(caller, entry)
            )
            for violation in policy_set.violations(entry.tags):
                uuid = entry.resource_key.resource_id
                is_sent = uuid == resume_id and list(violation.position) < resume_at
                if is_sent or violation.policy not in chosen:
                    continue
                if len(page) == limit:
                    return page, paging.encode([*after, uuid, *violation.position])
                inherited = {}
                if violation.key in policy_set.inherited_keys and entry.parent_ids:
                    parents = self._inventory.parents_tags(entry)
                    inherited = inheritance.offer(parents, [violation.key]).tags
                repair = policy_set.repair(violation, entry.tags, inherited)
                page.append(Finding(entry, violation, repair))
            after = list(entry.resource_key.position)
        return page, None

    def share(self, caller: Caller) -> Share:
        """Count the resources that policies' keys cover, and those that break them."""
        stored = [policy for policy in self._policies.visible(caller) if policy.keys]
        policy_sets = self._directory.policy_sets(caller, stored)
        search = TagSearch(caller, [])
        search.types = [
            name
            for name in search.types
            if any(policy.covers(name) for policy in stored)
        ]
        covered = failing = 0
        for entry in self._inventory.owned(caller, search, ['', '']):
            policy_set = policy_sets.of_resource(entry.resource_key)
            covered += bool(policy_set.keys)
            failing += bool(policy_set.violations(entry.tags))
        return Share(covered, failing)

    def _variables(self, caller: Caller, entry: Entry) -> Variables:
        """A repair names the resource's creator and project, whoever makes it."""
        project_id = entry.resource_key.project_id
        return Variables(
            user=lambda: self._directory.user_name(caller, entry.creator_id),
            project=lambda: self._directory.project_name(caller, project_id),
        )

    def checker(
        self, caller: Caller
    ) -> Callable[[ResourceKey, Tags], list[compliance.Violation]]:
        """Return what finds the violations of the project's own resources."""
        policy_sets = self._directory.policy_sets(
            caller, self._policies.visible(caller)
        )
        return lambda resource_key, tags: policy_sets.of_resource(
            resource_key
        ).violations(tags)
