"""Decide from a run's rounds whether the first pair's arm lowers the score on this suite."""

import math
from typing import Literal

import numpy as np
from msgspec import Struct

from skilleval.analysis.report import Comparison, SuiteTest, Verdict
from skilleval.analysis.scores import Paired, Scores
from skilleval.core.manifest import Question
from skilleval.core.records import replace
from skilleval.stats.betting import Bet, chance_to_win, drop_ruled_out, pairs_to_win
from skilleval.stats.signflip import TINY

Outcome = Literal["drop", "no drop", "open"]
# Giving up raises no false verdict. It only loses a true one now and then.
_HOPELESS_CHANCE = 0.01


class Standing(Struct, frozen=True):
    """The two bets on a run's rounds so far."""

    question: Question
    rounds: int
    seen: Paired
    # Unscored trials are filled in against the arm.
    worst: Paired

    @property
    def _error(self) -> float:
        """Return the risk of a false outcome, of either kind."""
        return self.question.alpha / 2

    @property
    def _is_exact(self) -> bool:
        return self.question.rounds is not None and self.question.rounds.is_exact

    @property
    def _on_no_drop(self) -> Bet:
        return Bet(self.worst.by_repeat, self.worst.weights, self.question.margin)

    @property
    def _on_a_drop(self) -> Bet:
        return Bet(-self.seen.by_repeat, self.seen.weights, 0.0)

    def outcome(self) -> Outcome:
        if not self.seen.units:
            return "open"
        if self._is_exact:
            return self._exact_outcome()
        if self._on_a_drop.is_won(self._error):
            return "drop"
        if self._on_no_drop.is_won(self._error):
            return "no drop"
        return "open"

    def _exact_outcome(self) -> Outcome:
        # Even with a margin of 0, a score that stays the same is no drop.
        least_drop = max(self.question.margin - TINY, TINY)
        if -self.seen.differences.mean() >= least_drop:
            return "drop"
        if -self.worst.differences.mean() < least_drop:
            return "no drop"
        return "open"

    def is_hopeless(self, more_rounds: int) -> bool:
        """Tell whether so many more rounds are most unlikely to settle it either way."""
        more_pairs = more_rounds * len(self.worst.by_case)
        bets = (self._on_no_drop, self._on_a_drop)
        return all(chance_to_win(bet, more_pairs, self._error) < _HOPELESS_CHANCE for bet in bets)

    def result(self) -> SuiteTest:
        assert self.question.rounds is not None
        outcome = self.outcome()
        if self._is_exact:
            ruled_out = round(-float(self.worst.differences.mean()), 12) + 0.0
        else:
            ruled_out = drop_ruled_out(self.worst.by_repeat, self.worst.weights, self._error)
        return SuiteTest(
            outcome=outcome,
            rounds=self.rounds,
            most_rounds=self.question.rounds.most,
            drop_ruled_out=ruled_out,
            rounds_needed=self._rounds_needed() if outcome == "open" else None,
            is_exact=self._is_exact,
        )

    def _rounds_needed(self) -> int | None:
        if self._is_exact:
            return None
        needed = []
        for bet in (self._on_no_drop, self._on_a_drop):
            if pairs := pairs_to_win(bet, self._error):
                needed.append(math.ceil(self.rounds * pairs / len(bet.differences)))
        return min(needed, default=None)

    def on_these_cases(self, row: Comparison) -> Comparison:
        """Replace a row's test on these cases by one that allows for a look after every round."""
        if self._is_exact:
            return row
        on_a_gain = Bet(self.worst.by_repeat, self.worst.weights, 0.0)
        verdict: Verdict = "inconclusive"
        if self._on_a_drop.is_won(self._error):
            verdict = "worse"
        elif on_a_gain.is_won(self._error):
            verdict = "better"
        elif row.these_cases == "equivalent" and self.outcome() == "no drop":
            verdict = "equivalent"
        log_wealth = max(on_a_gain.log_wealth(), self._on_a_drop.log_wealth())
        p = min(1.0, 2 * float(np.exp(-log_wealth)))
        return replace(row, p_these_cases=p, these_cases=verdict)


def standing_of(scores: Scores, question: Question) -> Standing:
    arm, baseline = question.pairs[0]
    rounds = max(map(len, scores.of(arm).values()), default=0)
    seen = scores.paired(arm, baseline)
    worst = seen
    if scores.has_unscored(arm, baseline, "score"):
        worst = scores.paired(arm, baseline, fill=0.0)
    return Standing(question, rounds, seen, worst)
