"""The tag service: authorise, check, change and find. Endpoints only translate."""

import datetime
import functools
from collections.abc import Collection, Iterator, Sequence

from keystoneauth1 import identity
from oslo_config import cfg
from oslo_context import context as oslo_context

from nova_tags import conf as options
from nova_tags import policy
from nova_tags.backends import events, remote
from nova_tags.model import errors, filters, paging, rules
from nova_tags.resources import base, lookup, types
from nova_tags.resources.caller import Caller
from nova_tags.service.search import TagSearch
from nova_tags.store import database
from nova_tags.store.aliases import AliasStore
from nova_tags.store.tags import Change, Holder, Tag, Tags, TagStore

MAX_PAGE_SIZE = 1000


class TagService:
    def __init__(self, conf: cfg.ConfigOpts) -> None:
        options.register(conf)
        self.conf = conf
        self.http = remote.open_session(conf)
        self._policy = policy.Policy(conf)
        db = database.Database.from_config(conf)
        self.store = TagStore(db)
        self.aliases = AliasStore(db)
        self.events = events.Publisher(conf)

    def caller(
        self,
        context: oslo_context.RequestContext,
        auth: identity.BaseIdentityPlugin,
        confined: bool = False,
    ) -> Caller:
        services = remote.Remote(self.conf, self.http, auth, context.global_id)
        return Caller(context, services, self.aliases, confined)

    def authorize(self, caller: Caller, rule: str) -> None:
        self._policy.require(caller.context, rule)

    def show(self, caller: Caller, reference: lookup.Reference) -> tuple[Holder, Tags]:
        self.authorize(caller, policy.READ)
        all_projects = self._may(caller, policy.READ_ALL_PROJECTS)
        holders = lookup.resolve_all(caller, [reference], all_projects)
        return self.store.tags_of(holders).popitem()

    def check(self, caller: Caller, edit: rules.Edit) -> None:
        """Refuse an edit that the caller could make to no resource."""
        self.authorize(caller, policy.WRITE)
        if edit.reserved_keys and not self._may(caller, policy.WRITE_RESERVED):
            raise errors.ReservedKey(edit.reserved_keys[0])

    def change(
        self,
        caller: Caller,
        references: Sequence[lookup.Reference],
        edit: rules.Edit,
        skip_missing: bool = False,
    ) -> list[Change]:
        """Make the edit to every resource, or to none."""
        self.check(caller, edit)
        all_projects = self._may(caller, policy.WRITE_ALL_PROJECTS)
        if skip_missing:
            holders = list(lookup.resolve(caller, references, all_projects).values())
        else:
            holders = lookup.resolve_all(caller, references, all_projects)
        changed_at = None

        def apply(holder: Holder, tags: Tags) -> Tags:
            nonlocal changed_at
            # Under the resources' locks, so that it puts their changes in order.
            changed_at = datetime.datetime.now(datetime.UTC)
            return edit.apply(tags, f"'{types.ec2_id(holder)}'")

        changes = self.store.update(holders, apply)
        if changed_at:
            self.events.publish(caller.context, changes, changed_at)
        return changes

    def check_store(self) -> None:
        self.store.ping()

    def list_tags(
        self,
        caller: Caller,
        given: Sequence[filters.Filter],
        limit: int | None,
        marker: str | None = None,
        all_projects: bool = False,
    ) -> tuple[Iterator[Tag], str | None]:
        """Return the tags that pass every filter, and the next page's marker.

        Without a limit, they are read only as the iterator is consumed.
        """
        project_id = self._scope(caller, all_projects)
        filters.check_limits(given)
        after = paging.decode(marker, 4) if marker else None
        search = TagSearch(caller, given)
        batches = self.store.scan(
            project_id,
            search.types,
            search.stems,
            search.conditions,
            after,
            batch_size=limit + 1 if limit else 2 * MAX_PAGE_SIZE,
        )
        tags = (
            tag
            for batch in batches
            for tag in _of_live_resources(caller, batch, search, all_projects)
        )
        if not limit:
            return tags, None
        page, marker = paging.take(tags, limit, lambda tag: tag.position)
        return iter(page), marker

    def select(
        self,
        caller: Caller,
        resource_type: base.ResourceType,
        selectors: Sequence[filters.Filter],
        all_projects: bool = False,
    ) -> filters.Selection:
        project_id = self._scope(caller, all_projects)
        filters.check_limits(selectors)
        matching = functools.partial(
            self.store.matching, project_id, resource_type.name
        )
        required = []
        excluded: set[str] = set()
        for name, values in selectors:
            positive = filters.Filter(name.removeprefix(filters.NEGATION), values)
            if name == positive.name:
                required.append(filters.tag_condition(positive))
            else:
                excluded.update(matching([filters.tag_condition(positive)]))
        return filters.Selection(
            set(matching(required)) - excluded if required else None, excluded
        )

    def matching(
        self,
        caller: Caller,
        resource_type: base.ResourceType,
        tag_filters: Sequence[filters.Filter],
        after: str,
        batch_size: int,
    ) -> Iterator[str]:
        """Yield UUIDs in order, as they are needed; deleted resources' too."""
        conditions = [filters.tag_condition(each) for each in tag_filters]
        project_id = self._scope(caller, all_projects=False)
        return self.store.matching(
            project_id, resource_type.name, conditions, after, batch_size
        )

    def tags_of(
        self, caller: Caller, resource_type: base.ResourceType, uuids: Collection[str]
    ) -> dict[str, Tags]:
        """Return the caller's own tags on resources that it has already found."""
        self.authorize(caller, policy.READ)
        holders = [
            Holder(caller.project_id, resource_type.name, uuid) for uuid in uuids
        ]
        return {h.resource_id: tags for h, tags in self.store.tags_of(holders).items()}

    def _may(self, caller: Caller, rule: str) -> bool:
        return not caller.confined and self._policy.allows(caller.context, rule)

    def _scope(self, caller: Caller, all_projects: bool) -> str | None:
        self.authorize(
            caller, policy.READ_ALL_PROJECTS if all_projects else policy.READ
        )
        return None if all_projects else caller.project_id


@functools.cache
def get() -> TagService:
    """Return the one service that both endpoints of this process share."""
    return TagService(cfg.CONF)


def _of_live_resources(
    caller: Caller, tags: Sequence[Tag], search: TagSearch, all_projects: bool
) -> list[Tag]:
    holders = map(Holder._make, {tag[:3] for tag in tags})
    alive = lookup.live(caller, list(filter(search.wants, holders)), all_projects)
    return [tag for tag in tags if tag[:3] in alive]
