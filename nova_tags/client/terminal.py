"""Keeps users' text from acting as a terminal's command."""

from typing import TextIO


def printable(text: str) -> str:
    return ''.join(
        character if character.isprintable() else ascii(character)[1:-1]
        for character in text
    )


def document(text: str, stream: TextIO) -> str:
    """A file or a pipe gets the exact text, and a terminal gets escapes."""
    if not stream.isatty():
        return text
    return '\n'.join(map(printable, text.replace('\r\n', '\n').split('\n')))
