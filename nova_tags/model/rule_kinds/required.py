"""``required: true``: the tag is there, and its value is not blank."""

from collections.abc import Iterator

from nova_tags.model import text
from nova_tags.model.errors import quoted
from nova_tags.model.rule_kinds.base import MISSING, KeyRules, Rule


class Required(Rule):
    name = 'required'
    label = 'Required'
    schema = {'type': 'boolean'}
    order = 10

    def setting_errors(self, others: KeyRules) -> Iterator[str]:
        values = others.get('values')
        if self.setting and values and all(map(text.is_blank, values.setting)):
            yield f'the key {quoted(self.key)} is required, but may only be empty'

    def problem(self, value: str | None) -> str | None:
        return MISSING if self.setting and text.is_blank(value or '') else None

    def explain(self, value: str | None) -> str:
        return f'requires the tag {quoted(self.key)}.'


RULE_KIND = Required
