"""``values: [...]``: the tag's value is one of these, which take wildcards."""

import bisect
import difflib
import functools
import itertools
from collections.abc import Collection, Iterator, Sequence

from nova_tags.model import patterns, project_tags, rules, text
from nova_tags.model.errors import quoted
from nova_tags.model.rule_kinds.base import VALUE, KeyRules, Rule

# Over all the keys of a policy.
MAX_VALUES = 1000
MAX_WILD_VALUES = 50
_MAX_COMPARED = 20
_NEIGHBOURS = 3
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
        return patterns.AnyOf(
            value for value in self.setting if not project_tags.keys_in(value)
        )

    def setting_errors(self, others: KeyRules) -> Iterator[str]:
        for value in self.setting:
            rules.check_tag(self.key, value)
            if len(project_tags.keys_in(value)) > 1:
                yield f'the value {quoted(value)} refers to several project tags'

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
        if lacking := self.project_keys():
            tag = quoted(f'{min(lacking)}=VALUE')
            return (
                f'An allowed value comes from the tag {tag} of the Keystone project, '
                f'which lacks that tag. Ask an admin to set it.'
            )
        listed = ', '.join(map(quoted, self.setting[:_MAX_LISTED]))
        if len(self.setting) > _MAX_LISTED:
            listed += f' and {len(self.setting) - _MAX_LISTED} more'
        if value is None or text.is_blank(value):
            return f'Allowed: {listed}.'
        return f'Allowed: {listed}. The nearest is {quoted(self._nearest(value))}.'

    def _nearest(self, value: str) -> str:
        """Compare only the values that start or end most like it, if there are many."""
        wanted, candidates = (
            text.normalize(value),
            list(self._by_start[: _MAX_COMPARED + 1]),
        )
        if len(candidates) > _MAX_COMPARED:
            by_end = [
                ending[::-1] for ending in _neighbours(self._by_end, wanted[::-1])
            ]
            candidates = [*_neighbours(self._by_start, wanted), *by_end]
        (nearest,) = difflib.get_close_matches(wanted, candidates, n=1, cutoff=0)
        return self._spellings[nearest]

    @functools.cached_property
    def _spellings(self) -> dict[str, str]:
        return {text.normalize(allowed): allowed for allowed in self.setting}

    @functools.cached_property
    def _by_start(self) -> list[str]:
        return sorted(self._spellings)

    @functools.cached_property
    def _by_end(self) -> list[str]:
        return sorted(spelling[::-1] for spelling in self._spellings)

    def suggested_values(self) -> Collection[str]:
        return self._allowed.exact

    def project_keys(self) -> set[str]:
        return self._project_keys

    @functools.cached_property
    def _project_keys(self) -> set[str]:
        return {key for value in self.setting for key in project_tags.keys_in(value)}

    def for_project(self, tags: project_tags.ProjectTags) -> Rule:
        """Each of the project's values for a key is allowed."""
        allowed = []
        for value in self.setting:
            allowed += [
                project_tags.substitute(value, {key: patterns.escape(own_value)})
                for key in project_tags.keys_in(value)
                for own_value in tags.get(key, ())
            ] or [value]
        return Values(self.key, allowed)

    def conflict(self, other: KeyRules) -> str | None:
        theirs = other.get(self.name)
        if (
            not isinstance(theirs, Values)
            or self.project_keys() | theirs.project_keys()
        ):
            return None
        if _overlap(self._allowed, theirs._allowed):
            return None
        return f'no value of {quoted(self.key)} is allowed by both'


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


def _neighbours(ordered: list[str], wanted: str) -> list[str]:
    place = bisect.bisect(ordered, wanted)
    return ordered[max(place - _NEIGHBOURS, 0) : place + _NEIGHBOURS]


RULE_KIND = Values
