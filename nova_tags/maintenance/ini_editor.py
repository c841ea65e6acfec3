"""Edits to an INI file that leave every other byte as it is."""

import configparser
import dataclasses
import re

import configupdater

from nova_tags.maintenance.paste import Option, PasteError

_UNSUPPORTED_LAYOUT = (
    'Its layout could not be kept. Edit it by hand, as the install guide shows.'
)
# A word of a value follows white space, or the "=" or ":" after the key.
_WORD_START = r'(?<![^\s=:])'


@dataclasses.dataclass(eq=False)
class _Line:
    text: str
    # Comments and blank lines belong to nothing, and a header has no key.
    section: str | None = None
    key: str | None = None


class IniEditor:
    """ConfigUpdater only parses the file here.

    Its own edits would reformat an option, and drop the comments between its lines.
    """

    def __init__(self, text: str) -> None:
        self._newline = '\r\n' if '\r\n' in text else '\n'
        self._added_ending = '' if text.endswith('\n') else self._newline
        self._lines: list[_Line] = []
        document = configupdater.ConfigUpdater()
        document.optionxform = str  # type: ignore[assignment,method-assign]
        try:
            document.read_string(text + self._added_ending)
        except (configparser.Error, configupdater.InconsistentStateError):
            raise PasteError(_UNSUPPORTED_LAYOUT) from None
        for block in document.iter_blocks():
            if not isinstance(block, configupdater.Section):
                self._append(block.lines)
                continue
            self._append(block.lines, block.name)
            for part in block.iter_blocks():
                self._append(part.lines, block.name, getattr(part, 'raw_key', None))
        if str(self) != text:
            raise PasteError(_UNSUPPORTED_LAYOUT)

    def __str__(self) -> str:
        text = ''.join(line.text for line in self._lines)
        return text.removesuffix(self._added_ending)

    def add_section(self, section: str, key: str, value: str) -> None:
        self._append([self._newline, f'[{section}]{self._newline}'], section)
        self._append([f'{key} = {value}{self._newline}'], section, key)

    def remove_section(self, section: str) -> None:
        """Also remove the blank line above it. Its comments may be the next one's."""
        removed = [line for line in self._lines if line.section == section]
        start = self._lines.index(removed[0])
        if start and not self._lines[start - 1].text.strip():
            removed.append(self._lines[start - 1])
        self._remove(removed)

    def add_option(self, option: Option, value: str) -> None:
        last = [line for line in self._lines if line.section == option.section][-1]
        line = _Line(
            f'{option.key}: {value}{self._newline}', option.section, option.key
        )
        self._lines.insert(self._lines.index(last) + 1, line)

    def remove_option(self, option: Option) -> None:
        self._remove(self._lines_of(option))

    def add_before_last_word(self, option: Option, word: str) -> None:
        line = self._lines_of(option)[-1]
        before_last_word = rf'(?={_WORD_START}\S+\s*$)'
        line.text = re.sub(before_last_word, f'{word} ', line.text, count=1)

    def remove_word(self, option: Option, word: str) -> None:
        before_another = rf'{_WORD_START}{re.escape(word)}[ \t]+(?=\S)'
        at_line_end = rf'[ \t]+{re.escape(word)}(?=\s*$)'
        for line in self._lines_of(option):
            line.text = re.sub(f'{before_another}|{at_line_end}', '', line.text)
            if not line.text.strip():
                self._remove([line])

    def _append(
        self, texts: list[str], section: str | None = None, key: str | None = None
    ) -> None:
        for text in texts:
            if not text.strip() or text.lstrip().startswith(('#', ';')):
                self._lines.append(_Line(text))
            else:
                self._lines.append(_Line(text, section, key))

    def _lines_of(self, option: Option) -> list[_Line]:
        return [line for line in self._lines if (line.section, line.key) == option]

    def _remove(self, removed: list[_Line]) -> None:
        self._lines = [line for line in self._lines if line not in removed]
