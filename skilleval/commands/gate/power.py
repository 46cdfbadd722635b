"""Work out what an inconclusive gate's suite can tell, and what would settle it."""

import math

from skilleval.analysis.comparisons import rules_out_a_drop_on_these_cases
from skilleval.analysis.report import STRATUM_DROP, Report, SuiteTest
from skilleval.analysis.scores import Paired, Scores
from skilleval.commands.gate.result import Gate
from skilleval.core.manifest import Question
from skilleval.core.records import replace
from skilleval.stats.betting import simulated_wins, smallest_caught
from skilleval.stats.power import Variance, cases_to_rule_out, harmless_pass_chance, smallest_effect
from skilleval.stats.signflip import TINY, Floats
from skilleval.stats.sizes import fewest_to_rule_out, half_width

# Luck may be worse in the next rounds, and a later stage may need some trials too.
_TRIALS_TO_SPARE = 1.25
_ROUND_NUMBER = 50
_WIDEST_MARGIN = 0.5
_MOST_REPEATS = 30


def with_power(gate: Gate, report: Report, scores: Scores, question: Question) -> Gate:
    """Add what this suite can tell, with the run's differences as a harmless edit's noise."""
    paired = scores.paired(*question.pairs[0])
    variance = float((paired.differences**2).mean())
    gate = replace(
        gate,
        cases_needed=cases_to_rule_out(variance, question.margin, question.alpha),
        margin_needed=_margin_needed(gate.drop_ruled_out, question.margin),
    )
    test = report.on_this_suite
    if test is None:
        gate = _on_a_grid(gate, scores, question, report.repeats)
        return replace(gate, repeats_needed=_repeats_needed(report, question))
    if test.is_exact:
        return replace(gate, detectable_drop=question.margin, harmless_pass_chance=1.0)
    gate = _by_rounds(gate, test, paired, report.cases, question)
    if scores.has_unscored(*question.pairs[0], "score"):
        # The noise of the scored trials alone would promise too much.
        return replace(gate, harmless_pass_chance=None)
    return gate


def _margin_needed(drop_ruled_out: float | None, margin: float) -> float | None:
    """Return the narrowest margin, in whole points, within which the run's scores pass."""
    if drop_ruled_out is None or drop_ruled_out <= margin:
        return None
    needed = math.ceil(100 * drop_ruled_out - TINY) / 100
    return needed if needed <= _WIDEST_MARGIN else None


def _repeats_needed(report: Report, question: Question) -> int | None:
    """Return the repeats with which a fixed grid like this one would rule out the margin."""
    row = report.headline[0]
    if not report.noise or rules_out_a_drop_on_these_cases(row, question.margin):
        return None
    noise = Variance(report.noise[0].between_cases, report.noise[0].within_cases)
    for repeats in range(2 * report.repeats, _MOST_REPEATS + 1):
        width = half_width(noise.of_case(repeats), row.cases, question.alpha)
        if row.delta - width > -question.margin:
            return repeats
    return None


def _by_rounds(gate: Gate, test: SuiteTest, paired: Paired, cases: int, question: Question) -> Gate:
    error = question.alpha / 2
    noise = paired.by_repeat
    # The cases of a large group each count for less.
    pairs = max(1, round(cases * float(paired.weights.mean())))
    trials_needed = None
    if test.rounds_needed:
        trials = _TRIALS_TO_SPARE * 2 * cases * max(test.rounds_needed, test.most_rounds)
        trials_needed = _ROUND_NUMBER * math.ceil(trials / _ROUND_NUMBER)
    passes = simulated_wins(noise, 0, question.margin, pairs, test.most_rounds, error)
    return replace(
        gate,
        detectable_drop=smallest_caught(noise, pairs, test.most_rounds, error),
        harmless_pass_chance=passes,
        trials_needed=trials_needed,
    )


def _on_a_grid(gate: Gate, scores: Scores, question: Question, repeats: int) -> Gate:
    pair = question.pairs[0]
    paired = scores.paired(*pair)
    noise = Variance(float(paired.differences.var()), 0.0)
    passes = 0.0
    if len(paired.by_repeat) >= fewest_to_rule_out(question.margin):
        strata = [_differences_in(name, scores, pair) for name in scores.strata]
        drop = STRATUM_DROP if len(strata) > 1 else 1.0
        strata = [each for each in strata if len(each)]
        passes = harmless_pass_chance(strata, question.margin, drop, question.alpha, question.seed)
    return replace(
        gate,
        detectable_drop=smallest_effect(len(paired.units), repeats, noise, question.alpha),
        harmless_pass_chance=passes,
    )


def _differences_in(stratum: str, scores: Scores, pair: tuple[str, str]) -> Floats:
    cases = [case for case in scores.cases if case.stratum == stratum]
    return scores.paired(*pair, "score", cases).differences
