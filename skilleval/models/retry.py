"""Try again after a passing fault, and tell a lasting one from it."""

import asyncio
import random
import time
from collections import defaultdict
from dataclasses import dataclass, field, replace

from skilleval.core.calls import Reply, Request
from skilleval.core.errors import CallFailed, RunStopped
from skilleval.core.protocols import Model

ATTEMPTS = 10
_FIRST_BACKOFF = 0.25
_LONGEST_BACKOFF = 6.0
# This is longer than one call's attempts take, so one bad case cannot look like an outage.
_OUTAGE_SECONDS = 45.0
# A limit by the minute lifts within this.
_LONGEST_WAIT = 65.0
# Ten time-outs in a row would hold a run for over half an hour.
_LONGEST_HANG = 300.0


@dataclass
class _Streak:
    """These are the cases on which an arm has failed since it was last answered."""

    since: float = field(default_factory=time.monotonic)
    cases: set[str] = field(default_factory=set)


class Retrying:
    def __init__(self, model: Model, timeout: float) -> None:
        self.retries = 0
        self._model = model
        self._timeout = timeout
        # Each arm has its own, since a provider may be down for long prompts alone.
        self._streaks: dict[str, _Streak] = defaultdict(_Streak)
        self._answered_arms: set[str] = set()

    def answered(self, arm: str) -> None:
        self._streaks.pop(arm, None)
        self._answered_arms.add(arm)

    async def complete(self, request: Request) -> Reply:
        timeout = self._timeout
        attempt = 1
        deadline = time.monotonic() + max(_LONGEST_HANG, 6 * timeout)
        while True:
            # A streak starts with its first call, so that time spent hanging counts.
            if request.arm not in self._streaks:
                self._streaks[request.arm] = _Streak()
            try:
                reply = await self._model.complete(replace(request, timeout=timeout))
            except CallFailed as failure:
                if not failure.retry:
                    self.answered(request.arm)
                    raise
                self._stop_if_down(request, failure)
                if attempt == ATTEMPTS or (failure.timed_out and time.monotonic() > deadline):
                    raise CallFailed(f"{failure} (after {attempt} attempts)", retry=True) from None
                if failure.timed_out:
                    # Else long answers alone would go unscored, and one arm may give more.
                    timeout = min(2 * timeout, 4 * self._timeout)
                await asyncio.sleep(_pause(failure, attempt))
                self.retries += 1
                attempt += 1
            else:
                self.answered(request.arm)
                return reply

    def _stop_if_down(self, request: Request, failure: CallFailed) -> None:
        if (failure.retry_after or 0) > _LONGEST_WAIT:
            raise RunStopped(f"The provider asks to wait {failure.retry_after:.0f} s ({failure}).")
        streak = self._streaks[request.arm]
        if not streak.cases:
            # A wait for our own limits is no outage.
            streak.since = max(streak.since, failure.sent)
        streak.cases.add(request.case)
        seconds = time.monotonic() - streak.since
        patience = _LONGEST_WAIT if failure.retry_after else _OUTAGE_SECONDS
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
    backoff = min(_LONGEST_BACKOFF, _FIRST_BACKOFF * 2.0 ** (attempt - 1))
    return backoff * random.uniform(0.75, 1)
