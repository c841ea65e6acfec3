"""Who is writing, and whether every rule allows it."""

import dataclasses
import functools
from collections.abc import Callable, Collection, Iterable, Mapping

from oslo_context import context as oslo_context
from oslo_log import log

from nova_tags.backends.remote import Remote
from nova_tags.model import (
    compliance,
    errors,
    expiry,
    history,
    lifecycle,
    resource_types,
    rules,
)
from nova_tags.model.inheritance import Derived
from nova_tags.model.policies import Policy, PolicyIndex
from nova_tags.model.project_tags import ProjectTags
from nova_tags.model.records import Names, ResourceKey, Tags
from nova_tags.model.rules import Option
from nova_tags.model.variables import Variables

LOG = log.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class WriteContext:
    context: oslo_context.RequestContext
    via: str
    options: Collection[Option] = ()
    # Asked only when it matters, which is seldom.
    may_write_reserved: Callable[[], bool] = lambda: False
    may_write_protected: Callable[[], bool] = lambda: False
    # For the history and for refusals.
    find_names: Callable[[Collection[ResourceKey]], Names] = lambda _: {}
    # The tags are the first that the resource has.
    is_creation: bool = False
    # For asking Keystone as the writer.
    remote: Remote | None = None

    @classmethod
    def resumed(
        cls, origin: history.Origin, project_id: str, options: Collection[Option] = ()
    ) -> 'WriteContext':
        """Return the context of a request that was authorised earlier."""
        context = oslo_context.RequestContext(
            user_id=origin.user_id,
            user_name=origin.user_name,
            project_id=project_id,
            service_user_id=origin.service_user_id,
            request_id=origin.request_id,
            global_request_id=origin.global_request_id,
            overwrite=False,
        )
        return cls(context, origin.via or '', options, may_write_reserved=lambda: True)

    @classmethod
    def of_job(
        cls, via: str, context: oslo_context.RequestContext, names: Names
    ) -> 'WriteContext':
        """A job has no privilege, so every policy holds for what it writes."""
        return cls(context, via, find_names=lambda _: names)

    def for_creation(self, names: Names) -> 'WriteContext':
        return dataclasses.replace(self, find_names=lambda _: names, is_creation=True)

    @property
    def origin(self) -> history.Origin:
        context = self.context
        return history.Origin(
            context.user_id,
            context.service_user_id,
            self.via,
            context.request_id,
            context.global_request_id,
            context.user_name,
            self.is_creation,
        )

    def describe(self, resource_key: ResourceKey) -> str:
        """Name a resource in a message, in the words of the API that was called."""
        if self.via in history.AWS_APIS:
            return f"'{resource_types.ec2_id(resource_key)}'"
        name = self.find_names([resource_key]).get(resource_key)
        return resource_types.describe(*resource_key.position, name)

    def check(self, edit: rules.Edit) -> None:
        """Refuse an edit that this writer could make to no resource."""
        if edit.reserved_keys and not self.may_write_reserved():
            raise errors.ReservedKey(edit.reserved_keys[0])


class PolicySets:
    """Some policies, as they bear on each project and type."""

    def __init__(
        self,
        policies: Iterable[Policy],
        context: oslo_context.RequestContext,
        project_tags: Callable[[str], ProjectTags],
    ) -> None:
        self._project_tags = project_tags
        self._index = PolicyIndex(policies)
        self.policies = self._index.all
        self._context = context
        self._cache: dict[tuple[str, str], compliance.PolicySet] = {}

    def of(self, project_id: str, type_name: str) -> compliance.PolicySet:
        if (project_id, type_name) not in self._cache:
            context, variables = self._context, Variables()
            # An admin who looks at another project is not what its tags should name.
            if project_id == context.project_id:
                variables = Variables.of_login(context.user_name, context.project_name)
            find_tags = functools.partial(self._project_tags, project_id)
            variables = dataclasses.replace(variables, project_tags=find_tags)
            self._cache[project_id, type_name] = compliance.PolicySet(
                self._index.of(project_id), project_id, type_name, variables
            )
        return self._cache[project_id, type_name]

    def of_project(self, project_id: str) -> list[Policy]:
        return self._index.of(project_id)

    def of_resource(self, resource_key: ResourceKey) -> compliance.PolicySet:
        return self.of(resource_key.project_id, resource_key.resource_type)


class WriteValidator:
    """The limits and the enforced policies, for one request."""

    def __init__(
        self,
        write_context: WriteContext,
        policies: Iterable[Policy],
        project_tags: Callable[[str], ProjectTags] = lambda _: {},
    ) -> None:
        self.write_context = write_context
        self.policy_sets = PolicySets(
            compliance.enforced(policies), write_context.context, project_tags
        )
        # The writer records these along with the tags.
        self.derived: dict[ResourceKey, Mapping[str, Derived]] = {}

    def note_derived(
        self, resource_key: ResourceKey, derived: Mapping[str, Derived]
    ) -> None:
        """Note all of a resource's tags that nobody has set by hand."""
        if resource_types.ancestors(resource_key.resource_type):
            self.derived[resource_key] = derived

    def validate(self, resource_key: ResourceKey, tags: Tags, edit: rules.Edit) -> Tags:
        """Return a resource's tags after an edit, if every rule allows it."""
        self.write_context.check(edit)
        name = self.write_context.describe(resource_key)
        after = edit.apply(tags, name)
        if not self.policy_sets.policies:
            return after
        policy_set, options = (
            self.policy_sets.of_resource(resource_key),
            self.write_context.options,
        )
        if Option.KEEP in options:
            for key in tags.keys() - after.keys():
                if self._protector(policy_set, key) or policy_set.violations_caused(
                    {key: tags[key]}, {}
                ):
                    after[key] = tags[key]
                    rules.check_count(after, name)
        if Option.DEFAULTS in options and (defaults := policy_set.defaults(after)):
            after |= defaults
            derived = {key: Derived(value) for key, value in defaults.items()}
            self.note_derived(resource_key, derived)
        for key, value in tags.items():
            if after.get(key) != value and (policy := self._protector(policy_set, key)):
                raise errors.ProtectedKey(key, name, policy.name)
        if Option.REPORT not in options:
            compliance.refuse(policy_set.violations_caused(tags, after), name)
            if after.get(expiry.KEY) != tags.get(expiry.KEY):
                self._check_date(
                    resource_key.project_id, resource_key.resource_type, after
                )
        return after

    def allowed_changes(
        self, resource_key: ResourceKey, tags: Tags, wanted: Mapping[str, str | None]
    ) -> dict[str, str | None]:
        """Leave out each change that a limit or a policy refuses. None removes."""
        allowed, refused = self.split_changes(resource_key, tags, wanted)
        for error in refused.values():
            LOG.info('A tag is left as it is: %s', error)
        return allowed

    def split_changes(
        self, resource_key: ResourceKey, tags: Tags, wanted: Mapping[str, str | None]
    ) -> tuple[dict[str, str | None], dict[str, errors.TagError]]:
        """Return the changes that are allowed, and why each other one is refused."""
        allowed: dict[str, str | None] = {}
        refused = {}
        for key, value in wanted.items():
            try:
                self.validate(
                    resource_key, tags, rules.Edit.of({**allowed, key: value})
                )
                allowed[key] = value
            except errors.TagError as error:
                refused[key] = error
        return allowed, refused

    def validate_new(
        self, project_id: str, type_name: str, tags: Mapping[str, str]
    ) -> Tags:
        """Return the tags for something yet to be made, defaults included."""
        self.write_context.check(rules.Edit(tags))
        policy_set = self.policy_sets.of(project_id, type_name)
        complete = policy_set.with_defaults(tags)
        if Option.REPORT not in self.write_context.options:
            noun = resource_types.noun(type_name)
            compliance.refuse(policy_set.violations(complete), f'the new {noun}')
            self._check_date(project_id, type_name, complete)
        return complete

    def with_name(self, project_id: str, type_name: str, tags: Tags, name: str) -> Tags:
        """Return the tags with a Name, or raise if a limit or a policy refuses it."""
        name_tag = {rules.NAME_KEY: name}
        rules.check_tags(tags | name_tag)
        if violations := self.policy_sets.of(project_id, type_name).violations_caused(
            {}, name_tag
        ):
            raise errors.PolicyViolation(violations[0].message)
        return tags | name_tag

    def _check_date(self, project_id: str, type_name: str, tags: Tags) -> None:
        if type_name == resource_types.INSTANCE.name:
            lifecycle.check_date(
                self.policy_sets.of_project(project_id), project_id, tags
            )

    def _protector(self, policy_set: compliance.PolicySet, key: str) -> Policy | None:
        policy = policy_set.protecting_policy(key)
        return (
            policy if policy and not self.write_context.may_write_protected() else None
        )
