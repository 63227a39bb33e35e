"""Progress on stderr: live bars in a terminal, an occasional line in a log."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

LOG_EVERY_SECONDS = 10
_display_lock = threading.Lock()


def say(message: str) -> None:
    """A line for the person watching, kept off stdout."""
    print(message, file=sys.stderr, flush=True)


@contextmanager
def track(description: str, total: float | None = None) -> Iterator[Callable[[float], None]]:
    """Yields a function that adds to the work done. Several threads may each track their own work."""
    if not sys.stderr.isatty():
        yield _log_lines(description, total)
        return
    with _display_lock:
        bars = _bars()
        task = bars.add_task(description, total=total)
        bars.start()
    try:
        yield lambda amount: bars.advance(task, amount)
    finally:
        with _display_lock:
            bars.remove_task(task)
            if not bars.tasks:
                bars.stop()


def clear_bars() -> None:
    """Gives the terminal its cursor back, when work is abandoned in the middle."""
    if sys.stderr.isatty():
        with _display_lock:
            _bars().stop()


def _log_lines(description: str, total: float | None) -> Callable[[float], None]:
    done, last_line = 0.0, time.monotonic()

    def advance(amount: float) -> None:
        nonlocal done, last_line
        done += amount
        if time.monotonic() - last_line >= LOG_EVERY_SECONDS:
            last_line = time.monotonic()
            say(f"{description}: {min(done / total, 1):.0%}" if total else f"{description}: {done:,.0f}")

    return advance


@cache
def _bars() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
