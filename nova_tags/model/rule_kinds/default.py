"""``default: TEXT``: new resources that lack the tag get this value."""

import string
from collections.abc import Iterator

from nova_tags.model import rules, text
from nova_tags.model.errors import quoted
from nova_tags.model.rule_kinds.base import KeyRules, Rule
from nova_tags.model.variables import NAMES, Variables


class Default(Rule):
    name = 'default'
    label = 'Default'
    schema = {'type': 'string'}
    order = 30

    def setting_errors(self, others: KeyRules) -> Iterator[str]:
        rules.check_tag(self.key, self.setting)
        where = f'the key {quoted(self.key)}'
        template = string.Template(self.setting)
        if not (template.is_valid() and set(template.get_identifiers()) <= NAMES):
            yield (
                f'the default of {where} can hold only $user, $project, $date, and $$ '
                f'for a dollar sign'
            )
        elif text.is_blank(self.setting):
            yield f'the default of {where} is empty'
        elif (fixed := self._fixed) and not others.allows(fixed):
            yield f'the default {quoted(fixed)} of {where} is not one of its values'

    @property
    def _fixed(self) -> str | None:
        """The value, if it has no variable."""
        has_variables = string.Template(self.setting).get_identifiers()
        return None if has_variables else self.default(Variables())

    def default(self, variables: Variables) -> str | None:
        """Return None if the value needs a variable that is unknown."""
        template = string.Template(self.setting)
        values = {name: variables.get(name) for name in template.get_identifiers()}
        if not all(values.values()):
            return None
        return template.substitute(values)[: rules.MAX_VALUE_LENGTH] or None

    def conflict(self, other: KeyRules) -> str | None:
        fixed = self._fixed
        if fixed and not other.allows(fixed):
            return f"one's default for {quoted(self.key)} is not allowed by the other"
        return None


RULE_KIND = Default
