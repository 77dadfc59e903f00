"""Counting the fits of a run, from any thread and any layer."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Report = Callable[[float, float], None]
"""Is told how many fits are done, and how many there are."""


class _Counter:
    def __init__(self, report: Report | None) -> None:
        self._report, self._lock = report, threading.Lock()
        self._done = self._total = 0.0

    def add(self, done: float, total: float) -> None:
        with self._lock:
            self._done, self._total = self._done + done, self._total + total
            if self._report:
                self._report(self._done, self._total)


_counter: ContextVar[_Counter | None] = ContextVar("counter", default=None)


def report_to(report: Report | None) -> None:
    """Start counting for the run that this context belongs to."""
    _counter.set(_Counter(report))


def expect(fits: float) -> None:
    if counter := _counter.get():
        counter.add(0, fits)


def advance(fits: float) -> None:
    if counter := _counter.get():
        counter.add(fits, 0)


@contextmanager
def within_fit(parts: int) -> Iterator[Callable[[], None]]:
    """For a long fit: yields the function to call after each of its parts. The runner counts the whole afterwards."""
    yield lambda: advance(1 / parts)
    advance(-1)
