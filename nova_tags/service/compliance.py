"""What breaks which policy, by the rule that also refuses writes."""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from nova_tags.model import compliance, errors, filters, inheritance, paging
from nova_tags.model.policies import Policy
from nova_tags.model.records import ResourceKey, Tags
from nova_tags.model.variables import Variables
from nova_tags.providers.caller import Caller
from nova_tags.service.directory import Directory
from nova_tags.service.enforcement import PolicySets
from nova_tags.service.inventory import Entry, Inventory
from nova_tags.service.policies import PolicyService
from nova_tags.service.search import TagSearch
from nova_tags.service.sorting import SortedPage

# A marker has the type and id of the last resource that is done. Then it has the id of
# the resource that the page ended in, and the position of that one's next violation.
_NOTHING_BEGUN = ['', '', '', '', '']
_FIRST_MARKER = ['', '', *_NOTHING_BEGUN]


class Finding(NamedTuple):
    entry: Entry
    violation: compliance.Violation
    repair: dict[str, str | None] | None


class Share(NamedTuple):
    covered: int
    failing: int


class _Check(NamedTuple):
    # The policies whose violations are reported.
    chosen: Collection[Policy]
    policy_sets: PolicySets
    search: TagSearch

    def violations(self, entry: Entry) -> list[compliance.Violation]:
        found = self.policy_sets.of_resource(entry.resource_key).violations(entry.tags)
        return [violation for violation in found if violation.policy in self.chosen]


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
        check = self._check(caller, identity, names, draft)
        start = paging.decode(marker, len(_FIRST_MARKER)) if marker else _FIRST_MARKER
        last_type, last_id, resume_id, *resume_at = start
        after = [last_type, last_id]
        page: list[Finding] = []
        entries = self._inventory.owned(caller, check.search, after, limit + 1)
        for examined, entry in enumerate(entries, 1):
            uuid = entry.resource_key.resource_id
            for violation in check.violations(entry):
                if uuid == resume_id and list(violation.position) < resume_at:
                    continue
                if len(page) == limit:
                    return page, paging.encode([*after, uuid, *violation.position])
                page.append(self._finding(caller, check, entry, violation))
            after = list(entry.resource_key.position)
            if examined == paging.MAX_EXAMINED:
                return page, paging.encode([*after, *_NOTHING_BEGUN])
        return page, None

    def sorted_report(
        self,
        caller: Caller,
        identity: Sequence[filters.Filter],
        names: Collection[str],
        wanted: SortedPage,
    ) -> tuple[list[Finding], int]:
        """Return a page of resources' findings, and how many resources have any."""
        check = self._check(caller, identity, names, None)
        entries = self._inventory.owned(caller, check.search, ['', ''])
        page, count = wanted.select(filter(check.violations, entries))
        findings = [
            self._finding(caller, check, entry, violation)
            for entry in page
            for violation in check.violations(entry)
        ]
        return findings, count

    def share(self, caller: Caller) -> Share:
        """Count the resources that policies' keys cover, and those that break them."""
        check = self._check(caller, [], (), None)
        covered = failing = 0
        for entry in self._inventory.owned(caller, check.search, ['', '']):
            covered += bool(check.policy_sets.of_resource(entry.resource_key).keys)
            failing += bool(check.violations(entry))
        return Share(covered, failing)

    def _check(
        self,
        caller: Caller,
        identity: Sequence[filters.Filter],
        names: Collection[str],
        draft: Policy | None,
    ) -> _Check:
        stored = self._policies.visible(caller)
        named = {policy for policy in stored if not names or policy.name in names}
        if names and (unknown := set(names) - {policy.name for policy in named}):
            raise errors.NoSuchPolicy(min(unknown))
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
            if any(policy.keys and policy.covers(name) for policy in chosen)
        ]
        return _Check(chosen, policy_sets, search)

    def _finding(
        self,
        caller: Caller,
        check: _Check,
        entry: Entry,
        violation: compliance.Violation,
    ) -> Finding:
        """A repair names the resource's creator and project, whoever makes it."""
        project_id = entry.resource_key.project_id
        variables = Variables(
            user=lambda: self._directory.user_name(caller, entry.creator_id),
            project=lambda: self._directory.project_name(caller, project_id),
        )
        policy_set = check.policy_sets.of_resource(entry.resource_key)
        inherited = {}
        if violation.key in policy_set.inherited_keys and entry.parent_ids:
            parents = self._inventory.parents_tags(entry)
            inherited = inheritance.offer(parents, [violation.key]).tags
        repair = policy_set.with_variables(variables).repair(
            violation, entry.tags, inherited
        )
        return Finding(entry, violation, repair)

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
