"""What a caller may do, by our policy and by Nova's."""

from nova_tags import policy
from nova_tags.backends import nova
from nova_tags.resources.caller import Caller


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
