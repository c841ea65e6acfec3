"""Keeps users' text from acting as a formula, shell code or a terminal's command."""

import argparse
import re
from collections.abc import Sequence
from typing import Any, TextIO

from cliff.formatters import shell

from nova_tags.client import cells, terminal
from nova_tags.model import errors

# These formats escape for themselves.
_ESCAPING_FORMATS = ('json', 'yaml')
# The shell would obey a variable of one of these names.
_SHELL_VARIABLES = re.compile(
    '(c?d|f|man|mail|module_)?path|(ba|z)sh_.*|prompt.*|ps[0-9]|.*_proxy|argv|histchars'
)


def as_text(cell: Any, formatter: str, stream: TextIO) -> Any:
    """A file or a pipe gets the exact text, and a terminal gets escapes."""
    if not isinstance(cell, str) or formatter in _ESCAPING_FORMATS:
        return cell
    if formatter == 'table':
        return terminal.printable(cell)
    if formatter == 'csv':
        cell = cells.escape_formula(cell)
    return terminal.printable(cell) if stream.isatty() else cell


class ShellFormatter(shell.ShellFormatter):
    """Writes assignments that are safe to ``eval``, which cliff's own are not."""

    def emit_one(
        self,
        column_names: Sequence[str],
        data: Sequence[Any],
        stdout: TextIO,
        parsed_args: argparse.Namespace,
    ) -> None:
        lines = []
        named_by: dict[str, str] = {}
        for name, value in zip(column_names, data, strict=True):
            variable = _variable_name(parsed_args.prefix, name)
            if (other := named_by.setdefault(variable, name)) != name:
                raise errors.InvalidInput(
                    f'{errors.quoted(other)} and {errors.quoted(name)} would both be '
                    f'the variable {variable}. Use -f json.'
                )
            if not parsed_args.variables or variable in parsed_args.variables:
                escaped = re.sub(r'[\\"$`]', r'\\\g<0>', str(value))
                lines.append(f'{variable}="{escaped}"\n')
        stdout.writelines(lines)


def _variable_name(prefix: str, name: str) -> str:
    variable = prefix + re.sub('[^a-z0-9_]', '_', name.lower())
    is_safe = variable.isidentifier() and not _SHELL_VARIABLES.fullmatch(variable)
    return variable if is_safe else f'tag_{variable}'
