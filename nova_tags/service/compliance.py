"""What breaks which policy, by the rule that also refuses writes."""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from nova_tags.model import compliance, errors, filters, paging
from nova_tags.model.policies import Policy
from nova_tags.model.records import Holder, Tags
from nova_tags.resources.caller import Caller
from nova_tags.service.inventory import Entry, Inventory
from nova_tags.service.judge import Rulebooks
from nova_tags.service.policies import PolicyService
from nova_tags.service.search import TagSearch

# A page ends here even if it is not full, so its cost does not grow with the cloud.
MAX_EXAMINED = 1000


class Finding(NamedTuple):
    entry: Entry
    violation: compliance.Violation
    repair: dict[str, str | None] | None


class ComplianceService:
    def __init__(self, policies: PolicyService, inventory: Inventory) -> None:
        self._policies = policies
        self._inventory = inventory

    def report(
        self,
        caller: Caller,
        identity: Sequence[filters.Filter],
        names: Collection[str],
        draft: Policy | None,
        all_projects: bool,
        limit: int,
        marker: str | None,
    ) -> tuple[list[Finding], str | None]:
        """Return a page of findings, and the next page's marker."""
        stored = self._policies.visible(caller, all_projects)
        if unknown := set(names) - {each.name for each in stored}:
            raise errors.NoSuchPolicy(min(unknown))
        chosen = (
            [draft] if draft else [p for p in stored if not names or p.name in names]
        )
        # A repair has to suit the other policies too.
        books = Rulebooks([*stored, *filter(None, [draft])], caller.context)
        filters.check_limits(identity)
        search = TagSearch(caller, identity)
        search.types = [t for t in search.types if any(p.covers(t) for p in chosen)]

        # A marker is the last resource done, then how far the page got into the next.
        *after, uuid, name, owner, key, found = (
            paging.decode(marker, 7) if marker else [''] * 7
        )
        page: list[Finding] = []
        entries = self._inventory.owned(caller, search, after, all_projects)
        for examined, entry in enumerate(entries):
            if examined == MAX_EXAMINED:
                return page, paging.encode([*after, *[''] * 5])
            book = books.of(*entry.holder[:2])
            for violation in book.violations(entry.tags):
                position = entry.holder.resource_id, *violation.position
                if violation.clause.policy not in chosen or (
                    position[0] == uuid and position[1:] < (name, owner, key, found)
                ):
                    continue
                if len(page) == limit:
                    return page, paging.encode([*after, *position])
                repair = book.repair(violation, entry.tags)
                page.append(Finding(entry, violation, repair))
            after = list(entry.holder[1:])
        return page, None

    def checker(
        self, caller: Caller
    ) -> Callable[[Holder, Tags], list[compliance.Violation]]:
        """Return what finds the violations of the project's own resources."""
        books = Rulebooks(self._policies.visible(caller), caller.context)
        return lambda holder, tags: books.of(*holder[:2]).violations(tags)
