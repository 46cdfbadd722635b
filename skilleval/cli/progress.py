"""A live bar on a terminal; a plain line now and then in a log."""

import time

from rich.progress import BarColumn, Progress, TextColumn

from skilleval.cli.output import console, say, warn
from skilleval.core.observer import Observer
from skilleval.render.figures import dollars, duration

_LOG_EVERY = 15


class ProgressBar(Observer):
    def __init__(self) -> None:
        self._console = console(stderr=True)
        self._bar: Progress | None = None
        self._total = self._done = self._uncached = self._called = 0
        self._started = self._logged = 0.0

    def say(self, message: str) -> None:
        say(message)

    def warn(self, message: str) -> None:
        warn(message)

    def start(self, trials: int, uncached: int) -> None:
        self._total, self._uncached, self._done, self._called = trials, uncached, 0, 0
        self._started = self._logged = time.monotonic()
        if not uncached:
            return
        if self._console.is_terminal:
            columns = (BarColumn(bar_width=24), TextColumn("{task.description}", markup=False))
            self._bar = Progress(*columns, console=self._console, transient=True)
            self._bar.add_task(f"0/{trials:,} trials", total=trials)
            self._bar.start()
        else:
            say(f"Running {trials:,} trials, {trials - uncached:,} of them cached.")

    def advance(self, cached: bool, spent: float | None) -> None:
        self._done, self._called = self._done + 1, self._called + (not cached)
        if self._bar:
            task = self._bar.task_ids[0]
            self._bar.update(task, completed=self._done, description=self._status(spent))
        elif time.monotonic() - self._logged > _LOG_EVERY:
            self._logged = time.monotonic()
            say(self._status(spent))

    def finish(self) -> None:
        if self._bar:
            self._bar.stop()
            self._bar = None

    def _status(self, spent: float | None) -> str:
        parts = [f"{self._done:,}/{self._total:,} trials"]
        # Cached trials take no time, so only calls predict what is left.
        if self._called >= 3:
            pace = (time.monotonic() - self._started) / self._called
            parts.append(f"about {duration(pace * max(0, self._uncached - self._called))} left")
        return ", ".join([*parts, "spend unknown" if spent is None else f"{dollars(spent)} spent"])
