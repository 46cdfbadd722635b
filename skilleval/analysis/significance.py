"""Test a family of comparisons, for the claim in general or for the claim on these cases.

A family is a set of comparisons whose p-values are corrected together.
"""

from collections.abc import Callable, Sequence

from msgspec import Struct

from skilleval.analysis.report import Verdict
from skilleval.analysis.samples import Filling, Sample
from skilleval.core.manifest import Question
from skilleval.core.records import replace
from skilleval.core.trials import BARE_ARM, GENERIC_ARM, PLACEBO_ARM
from skilleval.stats.corrections import hochberg, holm
from skilleval.stats.interval import adjusted_t
from skilleval.stats.permutation import p_two_sided, total_difference
from skilleval.stats.signflip import draws_for, sign_flip
from skilleval.stats.two_looks import FIRST_SHARE, p_after_two_looks


class Test(Struct, frozen=True):
    """One test, before it is corrected for the others."""

    is_gain: bool
    p: float
    # The p-value is multiplied by this, to pay for the looks that the run took.
    look_penalty: float
    # Whether the interval lies wholly on the test's side of 0, where that is needed.
    interval_agrees: bool = True


class TestResult(Struct, frozen=True):
    p: float
    p_adjusted: float
    # A test alone never says "equivalent".
    verdict: Verdict
    # A gain would count, if it were not for the unscored trials.
    is_held_back: bool = False


def is_a_sequence(pairs: Sequence[tuple[str, str]]) -> bool:
    """Tell whether one arm meets its controls, so that each matters only if it beat the last."""
    if not pairs:
        return False
    first_arm, first_baseline = pairs[0]
    is_control = first_baseline in (BARE_ARM, GENERIC_ARM, PLACEBO_ARM)
    return is_control and all(arm == first_arm for arm, _ in pairs)


def in_general(
    samples: Sequence[Sample], question: Question, in_sequence: bool
) -> list[TestResult]:
    """Test each sample with the case as the unit."""
    return _test_family(_across_cases, samples, question, in_sequence)


def on_these_cases(
    samples: Sequence[Sample], question: Question, in_sequence: bool
) -> list[TestResult]:
    """Test each sample with the trial as the unit."""
    return _test_family(_across_trials, samples, question, in_sequence)


def _test_family(
    test_of: Callable[[Sample, Filling, Question, int], Test],
    samples: Sequence[Sample],
    question: Question,
    in_sequence: bool,
) -> list[TestResult]:
    """Test each sample as it was seen, and with its unscored trials filled in against the arm."""
    draws = draws_for(question.level / len(samples))
    seen = [test_of(each, each.seen, question, draws) for each in samples]
    worst = [
        test_of(each, each.worst, question, draws) if each.worst else test
        for each, test in zip(samples, seen, strict=True)
    ]
    return _results(seen, worst, question.alpha, in_sequence)


def _across_cases(sample: Sample, filling: Filling, question: Question, draws: int) -> Test:
    differences = filling.paired.differences
    if filling.first_look is None:
        p = sign_flip(differences, draws, question.seed)
    else:
        p = p_after_two_looks(filling.first_look, differences, question.seed)
    # The sign-flip tests symmetry, and passes many small gains that a rare large loss undoes.
    low, high = adjusted_t(differences, sample.level)
    is_gain = bool(differences.sum() > 0)
    interval_agrees = low > 0 if is_gain else high < 0
    return Test(is_gain, p, question.alpha / sample.level, interval_agrees)


def _across_trials(sample: Sample, filling: Filling, question: Question, draws: int) -> Test:
    paired = filling.paired
    look_penalty = question.alpha / sample.level
    if filling.first_look is not None:
        look_penalty = 1 / (1 - FIRST_SHARE)
    if sample.is_seeded:
        p = sign_flip(paired.by_repeat, draws, question.seed)
        return Test(bool(paired.by_repeat.sum() > 0), p, look_penalty)
    p = p_two_sided(paired.by_case, draws, question.seed)
    return Test(total_difference(paired.by_case) > 0, p, look_penalty)


def _results(
    seen: Sequence[Test], worst: Sequence[Test], alpha: float, in_sequence: bool
) -> list[TestResult]:
    """Correct the tests together. A gain must also survive the worst filling."""
    cautious = [_cautious(test, filled) for test, filled in zip(seen, worst, strict=True)]
    adjusted = _adjusted(seen, alpha, in_sequence)
    adjusted_cautiously = _adjusted(cautious, alpha, in_sequence)
    results = []
    for n, test in enumerate(seen):
        verdict = _verdict(test, adjusted[n], alpha)
        holds = _verdict(cautious[n], adjusted_cautiously[n], alpha) == "better"
        if verdict == "better" and not holds:
            results.append(TestResult(test.p, adjusted[n], "inconclusive", is_held_back=True))
        else:
            results.append(TestResult(test.p, adjusted[n], verdict))
    return results


def _cautious(seen: Test, worst: Test) -> Test:
    if not seen.is_gain:
        return seen
    if not worst.is_gain:
        return replace(seen, p=1.0)
    interval_agrees = seen.interval_agrees and worst.interval_agrees
    return replace(seen, p=max(seen.p, worst.p), interval_agrees=interval_agrees)


def _verdict(test: Test, p_adjusted: float, alpha: float) -> Verdict:
    if p_adjusted > alpha or not test.interval_agrees:
        return "inconclusive"
    return "better" if test.is_gain else "worse"


def _adjusted(tests: Sequence[Test], alpha: float, in_sequence: bool) -> list[float]:
    p_values = [min(1.0, test.p * test.look_penalty) for test in tests]
    if not in_sequence:
        return holm(p_values)
    adjusted: list[float] = []
    for test, p in zip(tests, p_values, strict=True):
        p_in_turn = max([p, *adjusted])
        if _verdict(test, p_in_turn, alpha) != "better":
            break
        adjusted.append(p_in_turn)
    return adjusted + _after_the_gains(tests[len(adjusted) :], p_values[len(adjusted) :])


def _after_the_gains(tests: Sequence[Test], p_values: Sequence[float]) -> list[float]:
    """Correct the tests from the first that is not `better`. None of the later ones can be.

    Any of them can be `worse`, so they share the risk of a false loss.
    """
    losses = [1.0 if test.is_gain else p for test, p in zip(tests, p_values, strict=True)]
    adjusted = hochberg(losses)
    if tests and tests[0].is_gain:
        adjusted[0] = p_values[0]
    return adjusted
