"""Text in a spreadsheet's cell. A leading ' keeps it from becoming anything else."""

import re

from dateutil import parser

_QUOTE = "'"
_FORMULA_STARTS = ('=', '+', '-', '@', '\t', '\r')
_WORD = re.compile(r'[^\W\d_]+')
# As in 1e5, 9:30 pm and 2026-03-31T14:00Z.
_LETTERS_IN_NUMBERS = {'e', 'a', 'am', 'p', 'pm', 't', 'z'}
# As in "1 Okt" and "Okt 2026", whatever the month's language.
_DAY_OR_YEAR = re.compile(r'^\d|\b\d{4}$')
_CALENDAR = parser.parserinfo()


def escape_formula(text: str) -> str:
    """Return a cell for a report, which is read by people and never imported."""
    return quote(text) if text.startswith(_FORMULA_STARTS) else text


def write(text: str | None) -> str:
    """Return the cell that ``read`` turns into this again. None is an empty one."""
    if text is None:
        return ''
    return quote(text) if _would_be_altered(text) else escape_formula(text)


def write_as_text(text: str | None) -> str:
    """Do as ``write``, for a cell that the file itself marks as text."""
    if text is None:
        return ''
    return quote(text) if _would_be_misread(text) else text


def quote(text: str) -> str:
    return _QUOTE + text


def read(cell: str) -> str | None:
    cell = cell.lstrip()
    if cell.startswith(_QUOTE):
        return cell.removeprefix(_QUOTE)
    return cell.rstrip() or None


def _would_be_misread(text: str) -> bool:
    return not text or text != text.strip() or text.startswith(_QUOTE)


def _would_be_altered(text: str) -> bool:
    return (
        _would_be_misread(text)
        # It starts an error, such as #N/A.
        or text.startswith('#')
        or text.lower() in ('true', 'false')
        or _may_be_number_or_date(text)
    )


def _may_be_number_or_date(text: str) -> bool:
    if not any(character.isdigit() for character in text):
        return False
    words = set(_WORD.findall(text.lower())) - _LETTERS_IN_NUMBERS
    if len(words) == 1:
        return bool(_CALENDAR.month(words.pop()) or _DAY_OR_YEAR.search(text))
    return not words
