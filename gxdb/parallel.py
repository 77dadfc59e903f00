"""The one executor: an ordered map over a run's threads, which any layer may call and nest."""

import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


class Stopped(BaseException):
    """Unwinds a thread whose run has been interrupted."""


@dataclass
class _Crew:
    size: int
    pool: ThreadPoolExecutor
    stop: threading.Event = field(default_factory=threading.Event)


_crew: ContextVar[_Crew | None] = ContextVar("crew", default=None)
_in_pool = ContextVar("in_pool", default=False)


@contextmanager
def threads(count: int | None = None) -> Iterator[None]:
    """Let `each` use this many threads, or every core."""
    size = count or (len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()) or 1
    crew = _Crew(size, ThreadPoolExecutor(size, "gxdb"))
    token = _crew.set(crew)
    try:
        with _serial_blas:
            yield
    finally:
        crew.stop.set()
        crew.pool.shutdown(wait=False, cancel_futures=True)
        _crew.reset(token)


def checkpoint() -> None:
    """Call this inside long loops, so that Ctrl-C ends them."""
    crew = _crew.get()
    if crew and crew.stop.is_set():
        raise Stopped


def each(function: Callable[[Item], Outcome], items: Sequence[Item]) -> list[Outcome]:
    """`[function(item) for item in items]`, shared among idle threads. The first item to fail raises."""
    crew, nested = _crew.get(), _in_pool.get()
    outcomes: list[Any] = [None] * len(items)
    failures: dict[int, BaseException] = {}
    todo, lock = iter(range(len(items))), threading.Lock()

    def drain() -> None:
        # An undefined statistic is NaN by design, and no reason to print a warning.
        with np.errstate(all="ignore"):
            while not failures:
                with lock:
                    index = next(todo, None)
                if index is None:
                    return
                try:
                    checkpoint()
                    outcomes[index] = function(items[index])
                except BaseException as failure:
                    failures[index] = failure

    def drain_in_pool() -> None:
        _in_pool.set(True)
        drain()

    if crew is None:
        drain()
    else:
        # The outermost caller only waits, which leaves it free to receive Ctrl-C. A nested caller works too,
        # and never waits for a helper that has not started, so nesting cannot deadlock.
        wanted = min(crew.size, len(items)) - nested
        helpers = [crew.pool.submit(copy_context().run, drain_in_pool) for _ in range(wanted)]
        if nested:
            drain()
            helpers = [helper for helper in helpers if not helper.cancel()]
        wait(helpers)
    if failures:
        raise failures[min(failures)]
    return outcomes


def spans(count: int, size: int) -> list[slice]:
    """`range(count)` in pieces of `size`. The boundaries never depend on the number of threads."""
    size = max(size, 1)
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


class _SerialBlas:
    """Holds BLAS to one thread while any run is active, since its sums vary with its thread count."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._active = 0
        self._limit = ExitStack()

    @staticmethod
    @lru_cache(maxsize=1)
    def _controller(modules_loaded: int) -> Any:
        """Finding the libraries takes milliseconds, so it is redone only after new imports."""
        return ThreadpoolController()

    def __enter__(self) -> None:
        with self._lock:
            if not self._active:
                self._limit.enter_context(self._controller(len(sys.modules)).limit(limits=1, user_api="blas"))
            self._active += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._active -= 1
            if not self._active:
                self._limit.close()


_serial_blas = _SerialBlas()
