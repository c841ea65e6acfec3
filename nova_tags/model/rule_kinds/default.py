"""``default: TEXT``: new resources that lack the tag get this value."""

import string
from collections.abc import Iterator

from nova_tags.model import project_tags, rules, text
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
        stand_ins = dict.fromkeys(self.project_keys(), 'x')
        template = string.Template(project_tags.substitute(self.setting, stand_ins))
        if not (template.is_valid() and set(template.get_identifiers()) <= NAMES):
            yield (
                f'the default of {where} can hold only $user, $project, $date, '
                f'${{project:KEY}}, and $$ for a dollar sign'
            )
        elif text.is_blank(self.setting):
            yield f'the default of {where} is empty'
        elif (fixed := self._fixed) and not _may_allow(others, fixed):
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
        if self.project_keys() or not all(values.values()):
            return None
        return template.substitute(values)[: rules.MAX_VALUE_LENGTH] or None

    def project_keys(self) -> set[str]:
        return project_tags.keys_in(self.setting)

    def for_project(self, tags: project_tags.ProjectTags) -> Rule:
        """A key that the project has several values for gives no default."""
        single = {
            key: values[0].replace('$', '$$')
            for key, values in tags.items()
            if len(values) == 1
        }
        return Default(self.key, project_tags.substitute(self.setting, single))

    def conflict(self, other: KeyRules) -> str | None:
        fixed = self._fixed
        if fixed and not _may_allow(other, fixed):
            return f"one's default for {quoted(self.key)} is not allowed by the other"
        return None


def _may_allow(key_rules: KeyRules, value: str) -> bool:
    return bool(key_rules.project_keys) or key_rules.allows(value)


RULE_KIND = Default
