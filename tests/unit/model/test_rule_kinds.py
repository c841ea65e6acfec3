from nova_tags.model import compliance
from nova_tags.model.policies import Policy
from nova_tags.model.rule_kinds import RULE_KINDS
from nova_tags.model.rule_kinds.base import VALUE, Rule
from nova_tags.model.variables import Variables


class Lowercase(Rule):
    name = 'lowercase'

    def problem(self, value):
        return VALUE if self.setting and value and not value.islower() else None


def test_the_modules_are_found_in_their_order():
    assert list(RULE_KINDS) == ['required', 'values', 'default', 'protected', 'inherit']


def test_a_new_kind_refuses_and_reports_with_no_other_change(monkeypatch):
    monkeypatch.setitem(RULE_KINDS, Lowercase.name, Lowercase)
    policy = Policy('p', None, {'projects': ['*'], 'keys': {'k': {'lowercase': True}}})
    policy_set = compliance.PolicySet([policy], 'mine', 'instance', Variables())
    (violation,) = policy_set.violations_caused({}, {'k': 'A'})
    assert violation.message == "The tag policy 'p' does not allow 'A' for 'k'."
    assert policy_set.violations({'k': 'a'}) == policy.unknown_fields == []
