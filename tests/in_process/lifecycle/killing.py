"""Ends a job in the middle, as a crash would."""

import contextlib
import itertools

from nova_tags.store import database


class Killed(BaseException):
    pass


def run_and_kill(cloud, monkeypatch, job, at_write):
    """End the job as its nth write begins. Its lease's own writes do not count."""
    write, counter = database.Database.write, itertools.count()

    def dying_write(self, work):
        if (
            not getattr(work, '__qualname__', '').startswith('JobStore')
            and next(counter) >= at_write
        ):
            raise Killed
        return write(self, work)

    with monkeypatch.context() as patch, contextlib.suppress(Killed):
        patch.setattr(database.Database, 'write', dying_write)
        cloud.run_jobs(job)
