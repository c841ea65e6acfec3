"""``default: TEXT``: new resources that lack the tag get this value."""

import string
from collections.abc import Iterator, Mapping

from nova_tags.model import rules, text
from nova_tags.model.errors import quoted
from nova_tags.model.rule_kinds.base import KeyRules, Rule

VARIABLES = {'user', 'project', 'date'}


class Default(Rule):
    name = 'default'
    label = 'Default'
    schema = {'type': 'string'}
    order = 30

    def setting_errors(self, others: KeyRules) -> Iterator[str]:
        rules.check_tag(self.key, self.setting)
        where = f'the key {quoted(self.key)}'
        template = string.Template(self.setting)
        if not (template.is_valid() and set(template.get_identifiers()) <= VARIABLES):
            yield (
                f'the default of {where} can hold only $user, $project, $date, and $$ '
                f'for a dollar sign'
            )
        elif text.is_blank(self.setting):
            yield f'the default of {where} is empty'
        elif (fixed := self.default({})) and not others.allows(fixed):
            yield f'the default {quoted(fixed)} of {where} is not one of its values'

    def default(self, variables: Mapping[str, str]) -> str | None:
        """Return None if the value needs a variable that is unknown."""
        template = string.Template(self.setting)
        if not all(variables.get(name) for name in template.get_identifiers()):
            return None
        return template.substitute(variables)[: rules.MAX_VALUE_LENGTH] or None

    def conflict(self, other: KeyRules) -> str | None:
        fixed = self.default({})
        if fixed and not other.allows(fixed):
            return f"one's default for {quoted(self.key)} is not allowed by the other"
        return None


RULE_KIND = Default
