"""Counting the fits of a run, from any thread."""

import threading
from collections.abc import Callable

Report = Callable[[int, int], None]
"""Is told how many fits are done, and how many there are."""


class Progress:
    def __init__(self, report: Report | None = None) -> None:
        self._report, self._lock = report, threading.Lock()
        self._done = self._total = 0

    def expect(self, count: int) -> None:
        self._total += count
        self.advance(0)

    def advance(self, count: int) -> None:
        with self._lock:
            self._done += count
            if self._report:
                self._report(self._done, self._total)
