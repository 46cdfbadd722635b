"""Show a run's progress: a live bar on a terminal, or a plain line now and then in a log."""

import math
import sys
import time
from typing import TYPE_CHECKING

from skilleval.cli.output import console, say, warn
from skilleval.core.errors import Notice
from skilleval.core.observer import Observer
from skilleval.core.text import count

if TYPE_CHECKING:
    from rich.progress import Progress

_SECONDS_BETWEEN_LINES = 15
# A shorter wait for a rate limit is not worth a mention.
_LEAST_WAIT_TOLD = 1.0
# The progress line names the rate limit for this long after a wait has ended.
_SECONDS_STILL_SLOWED = 60


class ProgressBar(Observer):
    def __init__(self) -> None:
        self._bar: Progress | None = None
        # The trials of this batch: all of them, and those that are done.
        self._total = 0
        self._done = 0
        self._label = ""
        # The same, for the trials that need a call.
        self._uncached = 0
        self._called = 0
        self._started = 0.0
        self._last_line = 0.0
        self._spent: float | None = 0.0
        # The latest wait for a rate limit ends at this time.
        self._wait_ends = -math.inf

    def say(self, message: str) -> None:
        say(message)

    def warn(self, message: str) -> None:
        # Most skills get this warning on every run. Once, in the report, is enough.
        if not (isinstance(message, Notice) and message.kind == "agent_only_keys"):
            warn(message)

    def can_ask(self) -> bool:
        # A program that captures our output may still pass its own terminal on as our input.
        return all(stream and stream.isatty() for stream in (sys.stdin, sys.stderr))

    def ask(self, question: str) -> bool:
        print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
        return sys.stdin.readline().strip().lower() in ("y", "yes")

    def start(self, trials: int, uncached: int, label: str = "") -> None:
        follows_another = bool(label and self._label)
        self._label = label
        self._total = trials
        self._done = 0
        self._uncached = uncached
        self._called = 0
        self._started = time.monotonic()
        if not follows_another:
            self._last_line = self._started
        if not uncached:
            return
        terminal = console(stderr=True)
        if not terminal.is_terminal:
            if not label:
                say(f"Running {count(trials, 'trial')}, {trials - uncached:,} of them cached.")
            return
        from rich.progress import BarColumn, Progress, TextColumn
        from rich.table import Column

        # The text wraps in a narrow terminal, since its end may say why the run is slow.
        status = TextColumn("{task.description}", markup=False, table_column=Column(no_wrap=False))
        self._bar = Progress(BarColumn(bar_width=24), status, console=terminal, transient=True)
        self._bar.add_task(self._status(), total=trials)
        self._bar.start()

    def advance(self, cached: bool, spent: float | None) -> None:
        self._done += 1
        if not cached:
            self._called += 1
        self._spent = spent
        if self._bar:
            self._update(self._bar)
        elif time.monotonic() - self._last_line > _SECONDS_BETWEEN_LINES:
            self._print_line()

    def slowed(self, seconds: float) -> None:
        if seconds < _LEAST_WAIT_TOLD:
            return
        was_told = self._is_slowed()
        self._wait_ends = max(self._wait_ends, time.monotonic() + seconds)
        if self._bar:
            self._update(self._bar)
        elif not was_told or time.monotonic() - self._last_line > _SECONDS_BETWEEN_LINES:
            self._print_line()

    def finish(self) -> None:
        self._total = 0
        if self._bar:
            self._bar.stop()
            self._bar = None

    def _is_slowed(self) -> bool:
        return time.monotonic() < self._wait_ends + _SECONDS_STILL_SLOWED

    def _update(self, bar: "Progress") -> None:
        bar.update(bar.task_ids[0], completed=self._done, description=self._status())

    def _print_line(self) -> None:
        from skilleval.render.figures import duration

        self._last_line = time.monotonic()
        wait = self._wait_ends - time.monotonic()
        if not self._total:
            say(f"Waiting {duration(wait)} for the provider's rate limit.")
        elif wait > 0:
            say(f"{self._status()} (waiting {duration(wait)})")
        else:
            say(self._status())

    def _status(self) -> str:
        from skilleval.render.figures import dollars, duration

        parts = [f"{self._done:,}/{self._total:,} trials"]
        if self._label:
            parts[0] += f" of {self._label}"
        # Cached trials take no time, so only calls predict what is left.
        if self._called >= 3 and not self._label:
            pace = (time.monotonic() - self._started) / self._called
            parts.append(f"about {duration(pace * max(0, self._uncached - self._called))} left")
        parts.append("spend unknown" if self._spent is None else f"{dollars(self._spent)} spent")
        if self._is_slowed():
            parts.append("slowed by the provider's rate limit")
        return ", ".join(parts)
