"""Show a run's progress: a live bar on a terminal, or a plain line now and then in a log."""

import shlex
import sys
import time
from typing import TYPE_CHECKING

from skilleval.cli.header_flags import without_headers
from skilleval.cli.output import console, say, warn
from skilleval.core.observer import Observer

if TYPE_CHECKING:
    from rich.progress import Progress

_SECONDS_BETWEEN_LINES = 15


class ProgressBar(Observer):
    def __init__(self) -> None:
        self._bar: Progress | None = None
        # The trials of this batch: all of them, and those that are done.
        self._total = 0
        self._done = 0
        # The same, for the trials that need a call.
        self._uncached = 0
        self._called = 0
        self._started = 0.0
        self._last_line = 0.0

    def say(self, message: str) -> None:
        say(message)

    def warn(self, message: str) -> None:
        warn(message)

    def command_line(self) -> str:
        return shlex.join(["skilleval", *without_headers(sys.argv[1:])])

    def start(self, trials: int, uncached: int) -> None:
        self._total = trials
        self._done = 0
        self._uncached = uncached
        self._called = 0
        self._started = time.monotonic()
        self._last_line = self._started
        if not uncached:
            return
        terminal = console(stderr=True)
        if not terminal.is_terminal:
            say(f"Running {trials:,} trials, {trials - uncached:,} of them cached.")
            return
        from rich.progress import BarColumn, Progress, TextColumn

        columns = (BarColumn(bar_width=24), TextColumn("{task.description}", markup=False))
        self._bar = Progress(*columns, console=terminal, transient=True)
        self._bar.add_task(f"0/{trials:,} trials", total=trials)
        self._bar.start()

    def advance(self, cached: bool, spent: float | None) -> None:
        self._done += 1
        if not cached:
            self._called += 1
        if self._bar:
            task = self._bar.task_ids[0]
            self._bar.update(task, completed=self._done, description=self._status(spent))
        elif time.monotonic() - self._last_line > _SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            say(self._status(spent))

    def finish(self) -> None:
        if self._bar:
            self._bar.stop()
            self._bar = None

    def _status(self, spent: float | None) -> str:
        from skilleval.render.figures import dollars, duration

        parts = [f"{self._done:,}/{self._total:,} trials"]
        # Cached trials take no time, so only calls predict what is left.
        if self._called >= 3:
            pace = (time.monotonic() - self._started) / self._called
            parts.append(f"about {duration(pace * max(0, self._uncached - self._called))} left")
        parts.append("spend unknown" if spent is None else f"{dollars(spent)} spent")
        return ", ".join(parts)
