"""Edits to an INI file that leave every other byte as it is."""

import configparser
import dataclasses
import re

import configupdater

from nova_tags.maintenance.paste import PasteError, Place


@dataclasses.dataclass(eq=False)
class _Line:
    text: str
    # Comments and blank lines belong to nothing, and a header has no key.
    section: str | None = None
    key: str | None = None


class Lines:
    """ConfigUpdater tells what each line is. Its own edits would reformat options."""

    def __init__(self, text: str) -> None:
        self._newline = '\r\n' if '\r\n' in text else '\n'
        self._added_ending = '' if text.endswith('\n') else self._newline
        self._lines: list[_Line] = []
        document = configupdater.ConfigUpdater()
        document.optionxform = str  # type: ignore[assignment,method-assign]
        try:
            document.read_string(text + self._added_ending)
        except (configparser.Error, configupdater.InconsistentStateError):
            raise PasteError(_TOO_ODD) from None
        for block in document.iter_blocks():
            if not isinstance(block, configupdater.Section):
                self._take(block.lines)
                continue
            self._take(block.lines, block.name)
            for part in block.iter_blocks():
                self._take(part.lines, block.name, getattr(part, 'raw_key', None))
        if str(self) != text:
            raise PasteError(_TOO_ODD)

    def __str__(self) -> str:
        text = ''.join(line.text for line in self._lines)
        return text.removesuffix(self._added_ending)

    def add_section(self, section: str, key: str, value: str) -> None:
        self._take([self._newline, f'[{section}]{self._newline}'], section)
        self._take([f'{key} = {value}{self._newline}'], section, key)

    def remove_section(self, section: str) -> None:
        """Also remove the blank line above it. Its comments may be the next one's."""
        gone = [line for line in self._lines if line.section == section]
        start = self._lines.index(gone[0])
        if start and not self._lines[start - 1].text.strip():
            gone.append(self._lines[start - 1])
        self._remove(gone)

    def add_option(self, place: Place, value: str) -> None:
        last = [line for line in self._lines if line.section == place.section][-1]
        line = _Line(f'{place.key}: {value}{self._newline}', *place)
        self._lines.insert(self._lines.index(last) + 1, line)

    def remove_option(self, place: Place) -> None:
        self._remove(self._option(place))

    def add_before_last_word(self, place: Place, word: str) -> None:
        line = self._option(place)[-1]
        line.text = re.sub(r'(?=(?<![^\s=:])\S+\s*$)', f'{word} ', line.text, count=1)

    def remove_word(self, place: Place, word: str) -> None:
        word = re.escape(word)
        for line in self._option(place):
            line.text = re.sub(
                rf'(?<![^\s=:]){word}[ \t]+(?=\S)|[ \t]+{word}(?=\s*$)', '', line.text
            )
            if not line.text.strip():
                self._remove([line])

    def _take(
        self, texts: list[str], section: str | None = None, key: str | None = None
    ) -> None:
        for text in texts:
            is_idle = text.strip()[:1] in ('', '#', ';')
            self._lines.append(_Line(text) if is_idle else _Line(text, section, key))

    def _option(self, place: Place) -> list[_Line]:
        return [line for line in self._lines if (line.section, line.key) == place]

    def _remove(self, gone: list[_Line]) -> None:
        self._lines = [line for line in self._lines if line not in gone]


_TOO_ODD = 'Its layout could not be kept. Edit it by hand, as the install guide shows.'
