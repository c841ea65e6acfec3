"""Releases the resources in nested templates when their root stack is abandoned.

All that Heat does to them is ask for their data, and an export asks in the same way.
They are released in the background, since the caller is waiting for that data, and only
once the stack has started to go.
"""

import threading
import time
from typing import Any

from heat.common import exception
from heat.objects import stack as stack_objects

from heat_plugins.engine import private

WATCH_SECONDS = 20

_lock = threading.Lock()
# By request: the resources that were asked, each with its stack to keep that alive.
_asked: dict[str, list[tuple[Any, Any]]] = {}


def release_if_abandoned(subject: Any) -> None:
    if not private.is_abandoning():
        return
    request_id = subject.context.request_id
    with _lock:
        asked = _asked.setdefault(request_id, [])
        asked.append((subject, subject.stack))
        if len(asked) == 1:
            watch = (subject.context, subject.stack.root_stack_id())
            threading.Thread(target=_watch, args=watch, daemon=True).start()


def _watch(context: Any, root_id: str) -> None:
    abandoned, seen, deadline = False, 0, float('inf')
    try:
        while not abandoned and time.monotonic() < deadline:
            time.sleep(0.2)
            # Heat may take long to go through a large tree.
            if seen < (seen := len(_asked[context.request_id])):
                deadline = time.monotonic() + WATCH_SECONDS
            abandoned = _is_going(context, root_id)
    finally:
        with _lock:
            asked = _asked.pop(context.request_id)
    for subject, _ in asked if abandoned else ():
        subject.release_tags()


def _is_going(context: Any, stack_id: str) -> bool:
    try:
        return stack_objects.Stack.get_status(context, stack_id)[0] == 'DELETE'
    except exception.NotFound:
        return True
