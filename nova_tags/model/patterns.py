"""EC2's wildcards: ``*`` is any run of characters, ``?`` is one or none."""

import functools
import re
from collections.abc import Iterable

from nova_tags.model import rules

_ANY_RUN = object()
_ONE_OR_NONE = object()
_WILDCARDS = {'*': _ANY_RUN, '?': _ONE_OR_NONE}
# A backslash escapes a wildcard or itself; anywhere else it is an ordinary character.
_TOKEN = re.compile(r'\\[*?\\]|.', re.S)


def escape(text: str) -> str:
    """Return the pattern that matches ``text`` and nothing else."""
    return re.sub(r'[*?\\]', r'\\\g<0>', text)


class Pattern:
    def __init__(self, text: str) -> None:
        self._tokens = [
            _WILDCARDS.get(token, token[-1]) for token in _TOKEN.findall(text)
        ]
        # The stretches of plain text around the wildcards, in order.
        self.pieces = ['']
        for token in self._tokens:
            if isinstance(token, str):
                self.pieces[-1] += token
            elif self.pieces[-1] or len(self.pieces) == 1:
                self.pieces.append('')

    def matches(self, text: str) -> bool:
        # Bit N of "reached" says that the tokens so far can match text[:N]. Following
        # every possibility at once means there is never anything to backtrack over.
        positions = _positions(text)
        reached = 1
        for token in self._tokens:
            if token is _ANY_RUN:
                reached = -(reached & -reached)
            elif token is _ONE_OR_NONE:
                reached |= reached << 1
            elif not (reached := (reached & positions.get(token, 0)) << 1):
                return False
        return bool(reached >> len(text) & 1)


class AnyOf:
    """A filter's values: a text matches if any of them does."""

    def __init__(self, values: Iterable[str]) -> None:
        # No tag holds such a character, and a database may refuse to look for one.
        patterns = [
            Pattern(each) for each in values if not rules.UNSTORABLE.search(each)
        ]
        self.exact = {each.pieces[0] for each in patterns if len(each.pieces) == 1}
        self.wild = [each for each in patterns if len(each.pieces) > 1]

    def matches(self, text: str) -> bool:
        return text in self.exact or any(each.matches(text) for each in self.wild)


@functools.lru_cache(maxsize=256)
def _positions(text: str) -> dict[object, int]:
    """Map each character to a mask of the places where it stands in ``text``."""
    masks: dict[object, int] = {}
    for place, character in enumerate(text):
        masks[character] = masks.get(character, 0) | 1 << place
    return masks
