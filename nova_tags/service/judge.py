"""Who is writing, and whether every rule allows it."""

import dataclasses
from collections.abc import Callable, Collection, Iterable, Mapping

from oslo_context import context as oslo_context
from oslo_log import log

from nova_tags.model import compliance, errors, history, rules, times
from nova_tags.model.policies import Policy
from nova_tags.model.records import Holder, Tags
from nova_tags.model.rules import Option
from nova_tags.resources import types

LOG = log.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class Author:
    context: oslo_context.RequestContext
    via: str
    options: Collection[Option] = ()
    # Asked only when it matters, which is seldom.
    may_write_reserved: Callable[[], bool] = lambda: False
    may_write_protected: Callable[[], bool] = lambda: False

    @classmethod
    def resumed(
        cls, origin: history.Origin, project_id: str, options: Collection[Option] = ()
    ) -> 'Author':
        """Return the author of a request that was authorised earlier."""
        context = oslo_context.RequestContext(
            user_id=origin.user_id,
            project_id=project_id,
            service_user_id=origin.service_user_id,
            request_id=origin.request_id,
            global_request_id=origin.global_request_id,
            overwrite=False,
        )
        return cls(context, origin.via or '', options, may_write_reserved=lambda: True)

    @property
    def origin(self) -> history.Origin:
        context = self.context
        return history.Origin(
            context.user_id,
            context.service_user_id,
            self.via,
            context.request_id,
            context.global_request_id,
        )

    def check(self, edit: rules.Edit) -> None:
        """Refuse an edit that this author could make to no resource."""
        if edit.reserved_keys and not self.may_write_reserved():
            raise errors.ReservedKey(edit.reserved_keys[0])


class Rulebooks:
    """Some policies, as they bear on each project and type."""

    def __init__(
        self, policies: Iterable[Policy], context: oslo_context.RequestContext
    ) -> None:
        self.policies = list(policies)
        self._context = context
        self._made: dict[tuple[str, str], compliance.Rulebook] = {}

    def of(self, project_id: str, type_name: str) -> compliance.Rulebook:
        if (project_id, type_name) not in self._made:
            variables = {'date': times.now().date().isoformat()}
            # An admin who looks at another project is not what its tags should name.
            if project_id == self._context.project_id:
                variables['user'] = self._context.user_name or ''
                variables['project'] = self._context.project_name or ''
            self._made[project_id, type_name] = compliance.Rulebook(
                self.policies, project_id, type_name, variables
            )
        return self._made[project_id, type_name]


class Judge:
    """The limits and the enforced policies, for one request."""

    def __init__(self, author: Author, policies: Iterable[Policy]) -> None:
        self.author = author
        self.books = Rulebooks(compliance.enforced(policies), author.context)

    def admit(self, holder: Holder, tags: Tags, edit: rules.Edit) -> Tags:
        """Return a resource's tags after an edit, if every rule allows it."""
        self.author.check(edit)
        name = f"'{types.ec2_id(holder)}'"
        after = edit.apply(tags, name)
        if not self.books.policies:
            return after
        book, options = self.books.of(*holder[:2]), self.author.options
        if Option.KEEP in options:
            for key in tags.keys() - after.keys():
                if self._protector(book, key) or book.caused({key: tags[key]}, {}):
                    after[key] = tags[key]
                    rules.check_count(after, name)
        if Option.DEFAULTS in options:
            after |= book.defaults(after)
        for key, value in tags.items():
            if after.get(key) != value and (policy := self._protector(book, key)):
                raise errors.ProtectedKey(key, name, policy.name)
        if Option.REPORT not in options:
            compliance.refuse(book.caused(tags, after), name)
        return after

    def allowed_changes(
        self, holder: Holder, tags: Tags, wanted: Mapping[str, str | None]
    ) -> dict[str, str | None]:
        """Leave out each change that a limit or a policy refuses. None removes."""
        allowed: dict[str, str | None] = {}
        for key, value in wanted.items():
            try:
                self.admit(holder, tags, rules.Edit.of({**allowed, key: value}))
            except errors.TagError as error:
                LOG.info('A tag is left as it is: %s', error)
            else:
                allowed[key] = value
        return allowed

    def admit_new(
        self, project_id: str, type_name: str, tags: Mapping[str, str]
    ) -> Tags:
        """Return the tags for something yet to be made, defaults included."""
        self.author.check(rules.Edit(tags))
        book = self.books.of(project_id, type_name)
        complete = {**tags, **book.defaults(tags)}
        if Option.REPORT not in self.author.options:
            compliance.refuse(book.violations(complete), f'the new {type_name}')
        return complete

    def with_name(self, project_id: str, type_name: str, tags: Tags, name: str) -> Tags:
        """Return the tags with a Name, or raise if a limit or a policy refuses it."""
        name_tag = {rules.NAME_KEY: name}
        rules.Edit(tags | name_tag)
        if violations := self.books.of(project_id, type_name).caused({}, name_tag):
            raise errors.PolicyViolation(violations[0].message)
        return tags | name_tag

    def _protector(self, book: compliance.Rulebook, key: str) -> Policy | None:
        policy = book.protecting(key)
        return policy if policy and not self.author.may_write_protected() else None
