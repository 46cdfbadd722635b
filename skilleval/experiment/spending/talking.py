"""Foresee how long conversations will be, and what their simulated user will use."""

from collections import defaultdict
from collections.abc import Iterable
from statistics import fmean

from msgspec import Struct

from skilleval.experiment.spending.assumed import assumed_thinking, assumed_turns
from skilleval.experiment.spending.profiles import USER_MESSAGE, Profile
from skilleval.experiment.spending.samples import Sample, Tokens
from skilleval.experiment.spending.sizes import CaseSize
from skilleval.models.stack import ModelStack

# The tokens of the simulated user's instructions.
_INSTRUCTIONS = 240


class UserCalls(Struct, frozen=True):
    """What the simulated user is expected to use in one trial."""

    calls: float
    input: float
    output: float


class Talking:
    def __init__(self, user: ModelStack, samples: Iterable[Sample]) -> None:
        self._user = user
        self.earlier: list[Tokens] = []
        self._by_case: dict[str, list[tuple[int, Tokens]]] = defaultdict(list)
        for sample in samples:
            if sample.user_used:
                self.earlier.append(sample.user_used)
                self._by_case[sample.case].append((sample.turns, sample.user_used))

    def expect(self, case: CaseSize, profile: Profile, level: int) -> UserCalls:
        """Go by the case's earlier conversations, or else by the tested model's `profile`."""
        if seen := self._by_case.get(case.hash):
            return UserCalls(
                fmean(_calls(case, turns) for turns, _ in seen),
                fmean(used.input for _, used in seen),
                fmean(used.output for _, used in seen),
            )
        turns = assumed_turns(case, level)
        calls = _calls(case, turns)
        answer = (profile.output - profile.reasoning) / turns
        # Each call is shown all the turns so far.
        turns_shown = (case.least_turns + turns) / 2
        prompt = _INSTRUCTIONS + case.user_prompt + turns_shown * (answer + USER_MESSAGE)
        written = USER_MESSAGE + assumed_thinking(self._user)[level]
        return UserCalls(calls, calls * prompt, calls * written)


def _calls(case: CaseSize, turns: float) -> float:
    """Count the calls. The user is asked after each turn from the last scripted one on."""
    return min(turns, case.most_turns - 1) - case.least_turns + 1
