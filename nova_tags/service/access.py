"""What a caller may do, by our policy and by Nova's."""

import functools

from nova_tags import policy
from nova_tags.backends import nova
from nova_tags.model.rules import Option
from nova_tags.resources.caller import Caller
from nova_tags.service.judge import Author


class Access:
    def __init__(self, ours: policy.Policy) -> None:
        self._policy = ours

    def require(self, caller: Caller, *rules: str) -> None:
        for rule in rules:
            if rule.startswith(nova.RULE_PREFIX):
                nova.require(caller.context, rule)
            else:
                self._policy.require(caller.context, rule)

    def has_privilege(self, caller: Caller, rule: str) -> bool:
        """Tell whether the caller may do more than its project's members."""
        return not caller.confined and self._policy.allows(caller.context, rule)

    def allows(self, caller: Caller, rule: str) -> bool:
        return self._policy.allows(caller.context, rule)

    def scope(self, caller: Caller, all_projects: bool) -> str | None:
        """Return the project that the caller reads, or None for every one."""
        self.require(caller, policy.READ_ALL_PROJECTS if all_projects else policy.READ)
        return None if all_projects else caller.project_id

    def author(self, caller: Caller) -> Author:
        options = set(caller.options)
        if Option.REPORT in options and not self.allows(caller, policy.WRITE_UNCHECKED):
            options.remove(Option.REPORT)
        return Author(
            caller.context,
            caller.via,
            options,
            functools.cache(lambda: self.has_privilege(caller, policy.WRITE_RESERVED)),
            functools.cache(lambda: self.allows(caller, policy.WRITE_PROTECTED)),
        )
