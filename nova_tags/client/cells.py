"""Text in a spreadsheet's cell. A leading ' keeps it from becoming anything else."""

import re

_QUOTE = "'"
# Formulas, and errors such as #N/A.
_SPECIAL_STARTS = (_QUOTE, '=', '+', '-', '@', '#')
# A spreadsheet reads truths and months in its user's language: here are English,
# German, French, Spanish, Italian, Portuguese and Dutch.
_TRUTH = re.compile('true|false|wahr|falsch|vrai|faux|verdadei?ro|falso|vero|(on)?waar')
_WORD_IN_A_NUMBER_OR_DATE = re.compile(
    '[aeptz]|[ap]m|(jan|ene|gen|f[eé][bv]|m[aä]r|mr[tz]|ma[agiy]|mei|a[bpv]r|ju[iln]'
    '|giu|lug|aug|ago|ao[uû]|se[pt]|o[cktu]t|nov|d[eéi][cz]).*'
)
_WORD = re.compile(r'[^\W\d_]+')


def write(text: str | None) -> str:
    """Return the cell that ``read`` turns into this again. None is an empty one."""
    if text is None:
        return ''
    return text if _is_safe(text) else quote(text)


def quote(text: str) -> str:
    return _QUOTE + text


def read(cell: str) -> str | None:
    cell = cell.lstrip()
    return cell[1:] if cell.startswith(_QUOTE) else cell.rstrip() or None


def _is_safe(text: str) -> bool:
    if not text or text != text.strip() or text.startswith(_SPECIAL_STARTS):
        return False
    if not any(map(str.isdigit, text)):
        return not _TRUTH.fullmatch(text.lower())
    words = _WORD.findall(text.lower())
    return not all(map(_WORD_IN_A_NUMBER_OR_DATE.fullmatch, words))
