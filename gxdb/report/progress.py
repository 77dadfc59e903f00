"""A progress bar on stderr, for a person who has begun to wait."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

PATIENCE = 0.5
"""Seconds. Most runs end sooner, and never load the library that draws the bar."""


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float, float], None]]:
    """Yields the function to tell how much is done, of how much. Until it is called, the bar only pulses."""
    state: dict[str, Any] = {"completed": 0, "total": None}
    finished = threading.Event()

    def draw() -> None:
        if finished.wait(PATIENCE):
            return
        from rich import progress
        from rich.console import Console

        columns = [
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            progress.TimeRemainingColumn(),
        ]
        with progress.Progress(
            *columns, console=Console(stderr=True), transient=True, redirect_stdout=False, redirect_stderr=False
        ) as bar:
            task = bar.add_task(title, **state)
            while not finished.wait(0.1):
                bar.update(task, **state)

    painter = threading.Thread(target=draw, daemon=True)
    if (sys.stderr and sys.stderr.isatty()) or "ipykernel" in sys.modules:
        painter.start()
    try:
        yield lambda done, total: state.update(completed=done, total=total)
    finally:
        finished.set()
        if painter.is_alive():
            painter.join()
