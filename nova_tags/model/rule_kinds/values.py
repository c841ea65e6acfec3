"""``values: [...]``: the tag's value is one of these, which take wildcards."""

import difflib
import functools
import itertools
from collections.abc import Collection, Iterator, Sequence

from nova_tags.model import patterns, rules, text
from nova_tags.model.errors import quoted
from nova_tags.model.rule_kinds.base import VALUE, KeyRules, Rule

# Over all the keys of a policy.
MAX_VALUES = 1000
MAX_WILD_VALUES = 50
# In one message.
_MAX_LISTED = 10

# One write asks the same of a thousand resources.
_matches = functools.lru_cache(4096)(patterns.AnyOf.matches)


class Values(Rule):
    name = 'values'
    label = 'Allowed values'
    schema = {'type': 'array', 'items': {'type': 'string'}, 'minItems': 1}
    order = 20

    @functools.cached_property
    def _allowed(self) -> patterns.AnyOf:
        return patterns.AnyOf(self.setting)

    def setting_errors(self, others: KeyRules) -> Iterator[str]:
        for value in self.setting:
            rules.check_tag(self.key, value)
        return iter(())

    @classmethod
    def limit_errors(cls, settings: Sequence[Sequence[str]]) -> Iterator[str]:
        values = list(itertools.chain.from_iterable(settings))
        if len(values) > MAX_VALUES:
            yield f'it can list at most {MAX_VALUES} values, not {len(values)}'
        elif len(patterns.AnyOf(values).wild) > MAX_WILD_VALUES:
            yield f'at most {MAX_WILD_VALUES} of its values can have wildcards'

    def problem(self, value: str | None) -> str | None:
        return None if value is None or _matches(self._allowed, value) else VALUE

    def advice(self, value: str | None) -> str:
        listed = ', '.join(map(quoted, self.setting[:_MAX_LISTED]))
        if len(self.setting) > _MAX_LISTED:
            listed += f' and {len(self.setting) - _MAX_LISTED} more'
        if value is None or text.is_blank(value):
            return f'Allowed: {listed}.'
        spellings = {text.normalize(allowed): allowed for allowed in self.setting}
        (nearest,) = difflib.get_close_matches(
            text.normalize(value), spellings, n=1, cutoff=0
        )
        return f'Allowed: {listed}. The nearest is {quoted(spellings[nearest])}.'

    def suggested_values(self) -> Collection[str]:
        return self._allowed.exact

    def conflict(self, other: KeyRules) -> str | None:
        theirs = other.get(self.name)
        if isinstance(theirs, Values) and not _overlap(self._allowed, theirs._allowed):
            return f'no value of {quoted(self.key)} is allowed by both'
        return None


def _overlap(one: patterns.AnyOf, other: patterns.AnyOf) -> bool:
    if any(map(one.matches, other.exact)) or any(map(other.matches, one.exact)):
        return True
    pairs = itertools.product(one.wild, other.wild)
    return any(itertools.starmap(_may_overlap, pairs))


def _may_overlap(one: patterns.Pattern, other: patterns.Pattern) -> bool:
    """Only the plain text at the patterns' ends is compared."""
    short_start, long_start = sorted([one.pieces[0], other.pieces[0]], key=len)
    short_end, long_end = sorted([one.pieces[-1], other.pieces[-1]], key=len)
    return long_start.startswith(short_start) and long_end.endswith(short_end)


RULE_KIND = Values
