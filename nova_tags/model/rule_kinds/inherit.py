"""``inherit: true``: the tag passes from a server to its volumes, and so on."""

from nova_tags.model.rule_kinds.base import Rule


class Inherit(Rule):
    name = 'inherit'
    label = 'Inherit'
    schema = {'type': 'boolean'}
    order = 50

    def is_inherited(self) -> bool:
        return self.setting


RULE_KIND = Inherit
