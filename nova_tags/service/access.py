"""What a caller may do, by our policy and by Nova's."""

import dataclasses
import functools

from nova_tags import policy
from nova_tags.backends import nova
from nova_tags.model import errors, nova_rules, rules
from nova_tags.model.rules import Option
from nova_tags.model.scope import ALL_PROJECTS, Scope
from nova_tags.providers import lookup
from nova_tags.providers.caller import Caller
from nova_tags.service.enforcement import WriteContext


class Access:
    def __init__(self, enforcer: policy.Enforcer) -> None:
        self._enforcer = enforcer

    def require(self, caller: Caller, *rule_names: str) -> None:
        for rule in rule_names:
            if rule.startswith(nova_rules.PREFIX):
                nova.require(caller.context, rule)
            else:
                self._enforcer.require(caller.context, rule)

    def allows(self, caller: Caller, rule: str) -> bool:
        return self._enforcer.allows(caller.context, rule)

    def has_privilege(self, caller: Caller, rule: str) -> bool:
        """Tell whether the caller may do more than its project's members."""
        return not caller.is_project_only and self.allows(caller, rule)

    def for_all_projects(self, caller: Caller) -> Caller:
        """Return the caller with every project in its scope, or raise."""
        self.require(caller, policy.READ_ALL_PROJECTS)
        return dataclasses.replace(caller, scope=ALL_PROJECTS, wants_owners_tags=True)

    def for_project(self, caller: Caller, project_id: str) -> Caller:
        """Return the caller with one project in its scope, or raise."""
        if project_id != caller.project_id:
            self.require(caller, policy.READ_ALL_PROJECTS)
        if not (project_id.isascii() and project_id.isprintable()):
            raise errors.InvalidInput(f"{errors.quoted(project_id)} is no project's id")
        return dataclasses.replace(caller, scope=Scope(project_id))

    def require_read(self, caller: Caller) -> None:
        is_wide = caller.scope.is_all_projects
        self.require(caller, policy.READ_ALL_PROJECTS if is_wide else policy.READ)

    def require_usage(self, caller: Caller) -> None:
        """Hours and money also need the permission for Nova's own usage report."""
        self.require_read(caller)
        is_wide = caller.scope.is_all_projects
        self.require(
            caller, nova_rules.LIST_USAGE if is_wide else nova_rules.SHOW_USAGE
        )

    def as_reader(self, caller: Caller) -> Caller:
        """Return the caller with the widest scope in which it reads resources by id."""
        self.require(caller, policy.READ)
        return self._widened(caller, policy.READ_ALL_PROJECTS)

    def as_writer(self, caller: Caller) -> Caller:
        """Return the caller with the widest scope in which it may change tags."""
        self.require(caller, policy.WRITE)
        return self._widened(caller, policy.WRITE_ALL_PROJECTS)

    def write_context(
        self, caller: Caller, edit: rules.Edit | None = None
    ) -> WriteContext:
        """Raise if the caller could make that edit to no resource at all."""
        options = set(caller.options)
        if Option.REPORT in options and not self.allows(caller, policy.WRITE_UNCHECKED):
            options.remove(Option.REPORT)
        write_context = WriteContext(
            caller.context,
            caller.via,
            options,
            functools.cache(lambda: self.has_privilege(caller, policy.WRITE_RESERVED)),
            functools.cache(lambda: self.allows(caller, policy.WRITE_PROTECTED)),
            functools.partial(lookup.names, caller),
            remote=caller.remote,
            is_creation=Option.DEFAULTS in options,
        )
        if edit:
            write_context.check(edit)
        return write_context

    def _widened(self, caller: Caller, rule: str) -> Caller:
        if self.has_privilege(caller, rule):
            return dataclasses.replace(caller, scope=ALL_PROJECTS)
        return caller.in_own_project()
