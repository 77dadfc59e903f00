"""The one executor: an ordered map over a run's threads, which any layer may call and nest."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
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
    pool: ThreadPoolExecutor
    idle: threading.Semaphore
    stop: threading.Event = field(default_factory=threading.Event)


_crew: ContextVar[_Crew | None] = ContextVar("crew", default=None)


def with_threads(count: int | None, work: Callable[[], Outcome]) -> Outcome:
    """Do some work in which `each` may use this many threads, or every core.

    The caller only waits, which leaves it free to receive Ctrl-C.
    """
    size = count or (len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()) or 1
    crew = _Crew(ThreadPoolExecutor(size, "gxdb"), threading.Semaphore(size - 1))
    context = copy_context()
    context.run(_crew.set, crew)
    try:
        # An undefined statistic is NaN by design, and no reason to print a warning.
        with _serial_blas:
            return crew.pool.submit(context.run, np.errstate(all="ignore")(work)).result()
    finally:
        crew.stop.set()
        crew.pool.shutdown(wait=False)


def checkpoint() -> None:
    """Call this inside long loops, so that Ctrl-C ends them."""
    crew = _crew.get()
    if crew and crew.stop.is_set():
        raise Stopped


def each(function: Callable[[Item], Outcome], items: Sequence[Item]) -> list[Outcome]:
    """`[function(item) for item in items]`, shared among idle threads. The first item to fail raises."""
    crew = _crew.get()
    if crew is None or len(items) < 2:
        return [function(item) for item in items]
    outcomes: list[Any] = [None] * len(items)
    failures: dict[int, BaseException] = {}
    todo, helpers = deque(range(len(items))), list[Future[None]]()

    def work(recruit: bool) -> None:
        while not failures:
            # Only idle threads are asked to help, so no task ever queues and nesting cannot deadlock.
            while recruit and len(todo) > len(helpers) + 1 and crew.idle.acquire(blocking=False):
                helpers.append(crew.pool.submit(copy_context().run, work, False))
                helpers[-1].add_done_callback(lambda _: crew.idle.release())
            try:
                index = todo.popleft()
            except IndexError:
                return
            try:
                checkpoint()
                outcomes[index] = function(items[index])
            except BaseException as failure:
                failures[index] = failure

    work(recruit=True)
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
