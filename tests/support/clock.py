"""A clock that moves only when a test moves it."""

import datetime

from nova_tags.model import times

HOUR = datetime.timedelta(hours=1)


class Clock:
    def __init__(self, monkeypatch, start='2027-03-01T00:00:00Z'):
        self.now = times.parse(start, 'start')
        monkeypatch.setattr(times, 'now', lambda: self.now)

    def advance(self, **duration):
        self.now += datetime.timedelta(**duration)
        return self.now
