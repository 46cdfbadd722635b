"""Errors that users can act on. The command line turns them into messages and exit codes."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, Self

if TYPE_CHECKING:
    from skilleval.core.invocation import Invocation


@dataclass(frozen=True)
class Problem:
    """One thing wrong with an input: where, why, and what to do."""

    message: str
    fix: str = ""
    path: str = ""
    line: int | None = None
    # What sort of problem it is, such as "missing_files". Code reads this, and never the message.
    kind: str = ""

    def __str__(self) -> str:
        place = f"{self.path}:{self.line}" if self.line else self.path
        return " ".join(part for part in (place and f"{place}:", self.message, self.fix) if part)


class Notice(str):
    """A warning. It is stored as its sentence, and code tells warnings apart by `kind`."""

    kind: str

    def __new__(cls, kind: str, text: str) -> Self:
        notice = super().__new__(cls, text)
        notice.kind = kind
        return notice

    @classmethod
    def of(cls, problem: Problem) -> Self:
        return cls(problem.kind, str(problem))

    def __getnewargs__(self) -> tuple[str, str]:  # type: ignore[override]
        return self.kind, str(self)


# Why a run gives no verdict.
StopKind = Literal[
    # The provider, an agent program or this machine failed.
    "fault",
    "budget",
    "interrupted",
    # The process died, or is still running.
    "unfinished",
    # With these, the same command would only stop again.
    "not_cached",
    "unscored",
    "mixed_versions",
    "truncated",
    "unreadable_files",
    "unusable_replies",
    "not_comparable",
    "skill_not_loaded",
]

# Why a trial, or one of its metrics, has no score.
FailureKind = Literal[
    # Every attempt at a call failed, and a rerun may mend that.
    "gave_up",
    # The provider refused this one request.
    "refused",
    # A model answered, and did not keep the format that it was asked for.
    "malformed",
    # A metric could not score the answer.
    "metric",
]


class SkillevalError(Exception):
    """The base of every error that skilleval raises on purpose."""


class InputError(SkillevalError):
    """A file, flag or setting is wrong."""

    # The command line offers this command after the message.
    instead: "Invocation | None" = None

    def __init__(self, problems: str | Problem | Iterable[Problem]) -> None:
        if isinstance(problems, str):
            problems = Problem(problems)
        self.problems = (problems,) if isinstance(problems, Problem) else tuple(problems)
        super().__init__("\n".join(map(str, self.problems)))

    def offering(self, command: "Invocation | None") -> Self:
        self.instead = command
        return self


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
        overloaded: bool = False,
    ) -> None:
        super().__init__(message)
        self.retry = retry
        self.retry_after = retry_after
        self.timed_out = timed_out
        # We have made too many calls, or the provider has too many from everybody.
        self.limited = limited
        self.overloaded = overloaded
        # When the call went out, by the monotonic clock.
        self.sent = 0.0

    @property
    def kind(self) -> FailureKind:
        return "gave_up" if self.retry else "refused"


class RunStopped(SkillevalError):
    """The run cannot go on. Finished work is kept and the report is incomplete."""

    kind: StopKind = "fault"

    def __init__(
        self, message: str, kind: StopKind | None = None, stage: str | None = None
    ) -> None:
        super().__init__(message)
        # The name of the stage that stopped, where a command has several.
        self.stage = stage
        self.kind = kind or self.kind


class Declined(RunStopped):
    """The user was asked about the cost, and said no."""

    kind: StopKind = "budget"


class NoMoreCalls(RunStopped):
    """No new call may start, but calls in flight and cached trials still finish."""


class NotCached(NoMoreCalls):
    """The cache has no reply to a request, and --offline makes no call."""

    kind: StopKind = "not_cached"


class Diverged(Exception):
    """The same actions led to other observations than before, so the trial begins anew."""


class Interrupted(KeyboardInterrupt):
    """Ctrl-C came, and the finished work is stored. `result` is the incomplete report."""

    def __init__(self, result: Mapping[str, Any]) -> None:
        super().__init__()
        self.result = result
