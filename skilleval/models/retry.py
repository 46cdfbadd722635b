"""Try again after a passing fault, and tell a lasting one from it."""

import asyncio
import random
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

from skilleval.core.calls import Reply, Request
from skilleval.core.errors import CallFailed, RunStopped
from skilleval.core.protocols import Model
from skilleval.core.records import replace
from skilleval.models.throttle import Throttle

ATTEMPTS = 10
_FIRST_BACKOFF = 0.25
_LONGEST_BACKOFF = 6.0
# With this, a call's attempts outlast a limit by the minute that tells no wait.
_LONGEST_BACKOFF_AT_A_LIMIT = 30.0
# This is longer than one call's attempts take, so one bad case cannot look like an outage.
_OUTAGE_SECONDS = 45.0
_OUTAGE_SECONDS_IF_TOLD_TO_WAIT = 65.0
# A slow model may take longer than that to fail once, which is no outage yet.
_ATTEMPTS_BEFORE_AN_OUTAGE = 5
# A limit by the minute lifts twice within this.
_LONGEST_RATE_LIMIT = 150.0
_LONGEST_WAIT = 300.0
# With a short --timeout, a call is still given this long in all.
_LONGEST_HANG = 300.0


@dataclass
class _Streak:
    """These are the cases on which an arm has failed since it was last answered."""

    since: float = field(default_factory=time.monotonic)
    cases: set[str] = field(default_factory=set)


class Retrying:
    def __init__(
        self, model: Model, throttle: Throttle, timeout: float, slowed: Callable[[float], None]
    ) -> None:
        """Send calls through the throttle. `slowed` is told of each wait for a rate limit."""
        self.retries = 0
        self._model = model
        self._throttle = throttle
        self._timeout = timeout
        self._slowed = slowed
        # Each arm has its own, since a provider may be down for long prompts alone.
        self._streaks: dict[str, _Streak] = defaultdict(_Streak)
        self._answered_arms: set[str] = set()

    def answered(self, arm: str) -> None:
        self._streaks.pop(arm, None)
        self._answered_arms.add(arm)

    async def complete(self, request: Request) -> Reply:
        timeout = self._timeout
        attempt = 1
        answers = self._throttle.answers
        deadline = time.monotonic() + max(_LONGEST_HANG, 6 * timeout)
        while True:
            # A streak starts with its first call, so that time spent hanging counts.
            if request.arm not in self._streaks:
                self._streaks[request.arm] = _Streak()
            try:
                reply = await self._throttle.send(self._model, replace(request, timeout=timeout))
            except CallFailed as failure:
                if not failure.retry:
                    self.answered(request.arm)
                    raise
                self._stop_if_hopeless(request, failure, attempt)
                if failure.limited and self._throttle.answers > answers:
                    # Other calls used the allowance. This one has only missed its turn.
                    attempt = 1
                answers = self._throttle.answers
                if attempt == ATTEMPTS or (failure.timed_out and time.monotonic() > deadline):
                    raise CallFailed(f"{failure} (after {attempt} attempts)", retry=True) from None
                if failure.timed_out:
                    # Else long answers alone would go unscored, and one arm may give more.
                    timeout = min(2 * timeout, 4 * self._timeout)
                await self._wait(failure, attempt)
                self.retries += 1
                attempt += 1
            else:
                self.answered(request.arm)
                return reply

    async def _wait(self, failure: CallFailed, attempt: int) -> None:
        seconds = _pause(failure, attempt)
        if failure.limited:
            self._slowed(seconds)
            # A wait that we only guessed must not hold back calls that might get through.
            if failure.retry_after:
                self._throttle.pause(seconds)
        await asyncio.sleep(seconds)

    def _stop_if_hopeless(self, request: Request, failure: CallFailed, attempt: int) -> None:
        if (failure.retry_after or 0) > _LONGEST_WAIT:
            raise RunStopped(f"The provider asks to wait {failure.retry_after:.0f} s ({failure}).")
        if failure.limited:
            self._stop_if_limit_stays(failure)
        else:
            self._stop_if_down(request, failure, attempt)

    def _stop_if_limit_stays(self, failure: CallFailed) -> None:
        now = time.monotonic()
        seconds = now - (self._throttle.limited_since or now)
        if seconds > _LONGEST_RATE_LIMIT:
            raise RunStopped(
                f"The provider's rate limit has let no call through for {seconds:.0f} s: "
                f"{str(failure).rstrip('.')}."
            )

    def _stop_if_down(self, request: Request, failure: CallFailed, attempt: int) -> None:
        streak = self._streaks[request.arm]
        if not streak.cases:
            # A wait for our own limits is no outage.
            streak.since = max(streak.since, failure.sent)
        streak.cases.add(request.case)
        if attempt < _ATTEMPTS_BEFORE_AN_OUTAGE and not failure.timed_out:
            return
        seconds = time.monotonic() - streak.since
        patience = _OUTAGE_SECONDS_IF_TOLD_TO_WAIT if failure.retry_after else _OUTAGE_SECONDS
        # One case may be bad on its own, unless this arm has never been answered at all.
        is_widespread = len(streak.cases) > 1 or request.arm not in self._answered_arms
        if seconds > patience and is_widespread:
            raise RunStopped(
                f"The provider has not answered the {request.arm} arm for {seconds:.0f} s: "
                f"{str(failure).rstrip('.')}."
            )


def _pause(failure: CallFailed, attempt: int) -> float:
    if failure.retry_after is not None:
        return failure.retry_after + random.uniform(0, 0.05)
    longest = _LONGEST_BACKOFF_AT_A_LIMIT if failure.limited else _LONGEST_BACKOFF
    backoff = min(longest, _FIRST_BACKOFF * 2.0 ** (attempt - 1))
    return backoff * random.uniform(0.75, 1)
