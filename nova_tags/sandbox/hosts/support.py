"""What the services' modules share."""

import importlib
import multiprocessing
import sys
from collections.abc import Callable
from wsgiref.types import WSGIApplication

Applications = dict[str, WSGIApplication]


def manage(module: str, *commands: list[str]) -> None:
    """Run a ``*-manage`` tool's commands, paying only once for its imports."""
    main = importlib.import_module(module).main
    for command in commands:
        child = multiprocessing.get_context('fork').Process(
            target=_run, args=(main, command)
        )
        child.start()
        child.join()
        if child.exitcode:
            sys.exit(f'{module} {" ".join(command)} failed')


def use_threads() -> None:
    from oslo_service import backend

    backend.init_backend(backend.BackendType.THREADING)


def refuse_green_threads() -> None:
    """Two of them that meet at a lock from before the patching stop the process."""
    from oslo_utils import eventletutils

    if eventletutils.is_monkey_patched('thread'):
        sys.exit('The service has patched threads with eventlet, and could deadlock.')


def _run(main: Callable[[], int | None], command: list[str]) -> None:
    sys.argv += command
    sys.exit(main())
