"""Files on this host for what must outlast a restart while the tag database is down."""

import contextlib
import fcntl
import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from oslo_log import log

from nova_tags.model import errors

LOG = log.getLogger(__name__)

Document = dict[str, Any]


class Spool:
    """The processes of a host share one directory, so any can finish another's work."""

    def __init__(self, directory: Path) -> None:
        self._directory = directory

    def add(self, name: str, document: Document) -> bool:
        """Return whether the document is on disk."""
        path = self._path(name)
        unfinished = path.with_suffix(f'.{os.getpid()}.new')
        try:
            self._directory.mkdir(mode=0o700, parents=True, exist_ok=True)
            with unfinished.open('w') as file:
                json.dump(document, file)
                file.flush()
                os.fsync(file)
            unfinished.rename(path)
        except OSError as error:
            LOG.error('Check [ec2_tags] spool_directory: %s', error)
            return False
        return True

    def read(self, name: str) -> Document | None:
        try:
            return json.loads(self._path(name).read_text())
        except (OSError, ValueError):
            return None

    def is_writable(self) -> bool:
        """The directory is created when it is first needed."""
        nearest = next(
            path
            for path in (self._directory, *self._directory.parents)
            if os.path.exists(path)
        )
        return nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)

    def remove(self, name: str) -> None:
        # unlink() alone would raise if the directory cannot be read.
        if os.path.exists(path := self._path(name)):
            path.unlink(missing_ok=True)

    def drain(self, handle: Callable[[Document], None]) -> None:
        """Handle and remove each document, up to the first that still has to wait."""
        if not any(self._directory.glob('*.json')):
            return
        with (self._directory / 'lock').open('w') as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return
            for path in sorted(self._directory.glob('*.json'), key=os.path.getmtime):
                # A request may take its own document back at any time.
                with contextlib.suppress(FileNotFoundError):
                    _handle_file(path, handle)

    def _path(self, name: str) -> Path:
        return self._directory / f'{name}.json'


def _handle_file(path: Path, handle: Callable[[Document], None]) -> None:
    text = path.read_text()
    try:
        handle(json.loads(text))
    except errors.Unavailable:
        # To the end of the queue, so that one cell that is down holds up no other.
        os.utime(path)
        raise
    except Exception:
        LOG.exception('Setting %s aside', path)
        path.rename(path.with_suffix('.failed'))
    else:
        path.unlink()
