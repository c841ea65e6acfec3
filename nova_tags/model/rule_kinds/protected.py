"""``protected: true``: once set, only a manager changes or removes the tag."""

from nova_tags.model.rule_kinds.base import Rule


class Protected(Rule):
    name = 'protected'
    label = 'Protected'
    schema = {'type': 'boolean'}
    order = 40

    def protects_tag(self) -> bool:
        return self.setting


RULE_KIND = Protected
