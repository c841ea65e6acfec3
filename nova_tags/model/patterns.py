"""EC2's wildcards: ``*`` is any run of characters, ``?`` is one or none."""

import functools
import re
import sys
from collections.abc import Iterable

from nova_tags.model import request_budget, rules

_ANY_LENGTH = sys.maxsize
# A backslash escapes a wildcard or itself; anywhere else it is an ordinary character.
_TOKEN = re.compile(r'[^*?\\]+|\\[*?\\]|.', re.S)


def escape(text: str) -> str:
    """Return the pattern that matches ``text`` and nothing else."""
    return re.sub(r'[*?\\]', r'\\\g<0>', text)


class Pattern:
    def __init__(self, text: str) -> None:
        # The stretches of plain text around the wildcards, in order.
        self.pieces = ['']
        # The most characters that can stand between each two of them.
        self._gaps: list[int] = []
        for token in _TOKEN.findall(text):
            if token not in ('*', '?'):
                self.pieces[-1] += token[-1] if token.startswith('\\') else token
                continue
            if self.pieces[-1] or not self._gaps:
                self.pieces.append('')
                self._gaps.append(0)
            self._gaps[-1] = _ANY_LENGTH if token == '*' else self._gaps[-1] + 1
        self.shortest = sum(map(len, self.pieces))
        self.longest = self.shortest + sum(self._gaps)
        # Whatever matches has this in it.
        self.longest_piece = max(self.pieces, key=len)

    def matches(self, text: str) -> bool:
        if not (text.startswith(self.pieces[0]) and text.endswith(self.pieces[-1])):
            return False
        if len(self._gaps) == 1:
            return self.shortest <= len(text) <= self.longest
        request_budget.spend(self.shortest + 4 * len(self._gaps))
        # Bit N of "reached" says that the pieces so far can match text[:N]. Following
        # every possibility at once means there is never anything to backtrack over.
        positions = _positions(text)
        reached = 1 << len(self.pieces[0])
        for gap, piece in zip(self._gaps, self.pieces[1:], strict=True):
            reached = _spread(reached, gap, len(text))
            for character in piece:
                if not (reached := (reached & positions.get(character, 0)) << 1):
                    return False
        return bool(reached >> len(text) & 1)


class AnyOf:
    """A filter's values: a text matches if any of them does."""

    def __init__(self, values: Iterable[str]) -> None:
        # No tag holds such a character, and a database may refuse to look for one.
        patterns = [
            Pattern(value) for value in values if not rules.UNSTORABLE.search(value)
        ]
        self.exact = {
            pattern.pieces[0] for pattern in patterns if len(pattern.pieces) == 1
        }
        self.wild = [pattern for pattern in patterns if len(pattern.pieces) > 1]

    @property
    def has_leading_wildcard(self) -> bool:
        """No index finds what ``*text`` matches. A lone ``*`` needs none."""
        return any(pattern.shortest and not pattern.pieces[0] for pattern in self.wild)

    def matches(self, text: str) -> bool:
        if text in self.exact or not self.wild:
            return text in self.exact
        request_budget.spend(len(self.wild))
        length = len(text)
        return any(
            pattern.matches(text)
            for pattern in self.wild
            if pattern.shortest <= length <= pattern.longest
            and pattern.longest_piece in text
        )


def _spread(reached: int, gap: int, length: int) -> int:
    """Let each bit move up by as many as ``gap`` places."""
    if gap >= length:
        return -(reached & -reached)
    moved = 0
    while moved < gap:
        step = min(moved + 1, gap - moved)
        reached |= reached << step
        moved += step
    return reached


@functools.lru_cache(maxsize=256)
def _positions(text: str) -> dict[str, int]:
    """Map each character to a mask of the places where it stands in ``text``."""
    request_budget.spend(len(text))
    masks: dict[str, int] = {}
    for place, character in enumerate(text):
        masks[character] = masks.get(character, 0) | 1 << place
    return masks
