"""Errors that users can act on. The command line turns them into messages and exit codes."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Problem:
    """One thing wrong with an input: where, why, and what to do."""

    message: str
    fix: str = ""
    path: str = ""
    line: int | None = None

    def __str__(self) -> str:
        place = f"{self.path}:{self.line}" if self.line else self.path
        return " ".join(part for part in (place and f"{place}:", self.message, self.fix) if part)


class SkillevalError(Exception):
    """The base of every error that skilleval raises on purpose."""


class InputError(SkillevalError):
    """A file, flag or setting is wrong."""

    def __init__(self, problems: str | Problem | Iterable[Problem]) -> None:
        if isinstance(problems, str):
            problems = Problem(problems)
        self.problems = (problems,) if isinstance(problems, Problem) else tuple(problems)
        super().__init__("\n".join(map(str, self.problems)))


class CallFailed(SkillevalError):
    """The provider failed one call. Unless a retry succeeds, its trial is unscored."""

    def __init__(
        self,
        message: str,
        *,
        retry: bool = False,
        retry_after: float | None = None,
        timed_out: bool = False,
        limited: bool = False,
    ) -> None:
        super().__init__(message)
        self.retry = retry
        self.retry_after = retry_after
        self.timed_out = timed_out
        self.limited = limited
        # When the call went out, by the monotonic clock.
        self.sent = 0.0


class RunStopped(SkillevalError):
    """The run cannot go on. Finished work is kept and the report is incomplete."""


class NoMoreCalls(RunStopped):
    """No new call may start, but calls in flight and cached trials still finish."""


class NotCached(NoMoreCalls):
    """The cache has no reply to a request, and --offline makes no call."""
