"""How a reader sees a key or a value."""

import re
import unicodedata

# Separators, controls and format characters.
_BLANK_CATEGORIES = ('Zs', 'Zl', 'Zp', 'Cc', 'Cf')
# Fillers, variation selectors and the empty braille cell, which count as other things.
_BLANK_SIGNS = re.compile('[\u034f\u115f\u1160\u2800\u3164\ufe00-\ufe0f\uffa0]')


def normalize(text: str) -> str:
    """Return what texts have in common that a reader takes for the same."""
    return text.strip().casefold()


def is_blank(text: str) -> bool:
    """Tell whether a reader sees nothing: only spaces, or invisible characters."""
    return all(
        unicodedata.category(character) in _BLANK_CATEGORIES
        or _BLANK_SIGNS.match(character)
        for character in text
    )
