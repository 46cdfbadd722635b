"""Compare arms and give verdicts, one family of tests at a time."""

from collections import Counter
from collections.abc import Sequence

from skilleval.analysis.report import Comparison, HeldBackBy, Verdict
from skilleval.analysis.samples import TAG, Contrast, Sample, labels_of, sample_of
from skilleval.analysis.scores import Scores
from skilleval.analysis.significance import TestResult, in_general, is_a_sequence, on_these_cases
from skilleval.core.manifest import Question
from skilleval.stats.betting import Bet
from skilleval.stats.breaks import could_hide_breaks
from skilleval.stats.interval import adjusted_t, interval
from skilleval.stats.signflip import Floats
from skilleval.stats.sizes import cases_to_settle, fewest_to_rule_out

_MOST_TAGS = 12


def headline(scores: Scores, question: Question) -> list[Comparison]:
    """Compare each pair on its overall score."""
    contrasts = [Contrast(arm, baseline) for arm, baseline in question.pairs]
    return _family(scores, question, contrasts, is_a_sequence(question.pairs))


def breakdowns(scores: Scores, question: Question) -> list[Comparison]:
    """Compare each pair on each stratum and on each metric."""
    contrasts = []
    for arm, baseline in question.pairs:
        contrasts += [Contrast(arm, baseline, stratum=stratum) for stratum in scores.strata]
        contrasts += [Contrast(arm, baseline, metric=metric) for metric in scores.metrics]
    return _family(scores, question, contrasts)


def slices(scores: Scores, question: Question) -> list[Comparison]:
    """Compare the first pair by tag, and on drafted cases apart from the others."""
    sizes = Counter(label for case in scores.cases for label in labels_of(case))
    labels = [label for label, size in sizes.most_common() if size < len(scores.cases)]
    tags = [label for label in labels if label.startswith(TAG)]
    others = [label for label in labels if not label.startswith(TAG)]
    arm, baseline = question.pairs[0]
    chosen = sorted(tags[:_MOST_TAGS] + others)
    return _family(scores, question, [Contrast(arm, baseline, stratum=label) for label in chosen])


def rules_out_a_drop_in_general(row: Comparison, margin: float) -> bool:
    """Tell whether the arm is shown not to fall by the margin, on other cases like these."""
    has_enough = row.cases >= fewest_to_rule_out(margin) and not row.could_hide_broken_cases
    return has_enough and row.ci_filled[0] > -margin


def rules_out_a_drop_on_these_cases(row: Comparison, margin: float) -> bool:
    """Tell whether a fixed number of repeats shows that the arm does not fall by the margin."""
    if rules_out_a_drop_in_general(row, margin):
        return True
    has_enough = row.trial_pairs >= fewest_to_rule_out(margin) and not row.could_hide_broken_trials
    return has_enough and row.ci_filled[0] > -margin


def _family(
    scores: Scores, question: Question, contrasts: Sequence[Contrast], in_sequence: bool = False
) -> list[Comparison]:
    samples = [sample_of(scores, question, contrast) for contrast in contrasts]
    samples = [sample for sample in samples if sample.seen.paired.units]
    if not samples:
        return []
    general = in_general(samples, question, in_sequence)
    these_cases = on_these_cases(samples, question, in_sequence)
    sharing = 1 if in_sequence else len(samples)
    return [
        _comparison(sample, general[n], these_cases[n], question, sharing)
        for n, sample in enumerate(samples)
    ]


def _comparison(
    sample: Sample, general: TestResult, these_cases: TestResult, question: Question, sharing: int
) -> Comparison:
    """Put a sample's results together. `sharing` tests share the risk of a false verdict."""
    seen = sample.seen.paired
    worst = (sample.worst or sample.seen).paired
    differences = seen.differences
    level = sample.level
    ci = interval(differences, general.p, level)
    ci_filled = _widest_interval(sample, ci)
    margin = question.margin
    has_enough = _are_enough_for_equivalence(differences, margin, level)
    verdict, held_back_by = _verdict(general, ci, ci_filled, has_enough, margin)
    cases_needed = None
    if verdict == "inconclusive" and held_back_by != "unscored" and not _mostly_blank(sample):
        cases_needed = cases_to_settle(differences, level / sharing, margin, level)
    on_these = these_cases.verdict
    if on_these == "inconclusive" and _is_level_on_these_cases(sample, ci_filled, question):
        on_these = "equivalent"
    return Comparison(
        arm=sample.contrast.arm,
        baseline=sample.contrast.baseline,
        metric=sample.contrast.metric,
        stratum=sample.contrast.stratum,
        cases=len(differences),
        # Adding 0.0 turns -0.0 into 0.0.
        delta=round(float(differences.mean()), 12) + 0.0,
        ci=ci,
        p=general.p,
        p_adjusted=general.p_adjusted,
        verdict=verdict,
        arm_score=float(seen.arm.mean()),
        baseline_score=float(seen.baseline.mean()),
        p_these_cases=these_cases.p,
        these_cases=on_these,
        ci_filled=ci_filled,
        cases_needed=cases_needed,
        held_back_by=held_back_by,
        blank_pairs=sample.blank_pairs,
        trial_pairs=len(seen.by_repeat),
        could_hide_broken_cases=could_hide_breaks(worst.differences, margin, level),
        could_hide_broken_trials=could_hide_breaks(worst.by_repeat, margin, level),
    )


def _are_enough_for_equivalence(differences: Floats, margin: float, level: float) -> bool:
    """Tell whether rare large changes, in either direction, would have shown among these."""
    if len(differences) < fewest_to_rule_out(margin):
        return False
    return not any(could_hide_breaks(sign * differences, margin, level) for sign in (1, -1))


def _widest_interval(sample: Sample, ci: tuple[float, float]) -> tuple[float, float]:
    """Widen an interval to cover the worst and the best filling of the unscored trials."""
    if sample.worst is None or sample.best is None:
        return ci
    worst = adjusted_t(sample.worst.paired.differences, sample.level)
    best = adjusted_t(sample.best.paired.differences, sample.level)
    ends = [*worst, *ci, *best]
    return min(ends), max(ends)


def _verdict(
    test: TestResult,
    ci: tuple[float, float],
    ci_filled: tuple[float, float],
    has_enough_cases: bool,
    margin: float,
) -> tuple[Verdict, HeldBackBy | None]:
    """Return the verdict, and what held it back if the interval suggests a firmer one."""
    if test.verdict != "inconclusive":
        return test.verdict, None
    if test.is_held_back:
        return "inconclusive", "unscored"
    if _is_within(ci, margin):
        if not _is_within(ci_filled, margin):
            return "inconclusive", "unscored"
        if not has_enough_cases:
            return "inconclusive", "few_cases"
        return "equivalent", None
    low, high = ci
    if low > 0 or high < 0:
        return "inconclusive", "correction"
    return "inconclusive", None


def _is_level_on_these_cases(
    sample: Sample, ci_filled: tuple[float, float], question: Question
) -> bool:
    """Tell whether the trials rule out both a drop and a gain of the margin, on these cases."""
    margin = question.margin
    worst = (sample.worst or sample.seen).paired
    best = (sample.best or sample.seen).paired
    by_repeat = sample.seen.paired.by_repeat
    if len(by_repeat) < fewest_to_rule_out(margin):
        return False
    has_enough = _are_enough_for_equivalence(by_repeat, margin, sample.level)
    if has_enough and _is_within(ci_filled, margin):
        return True
    error = sample.level / 2
    no_drop = Bet(worst.by_repeat, worst.weights, margin)
    no_gain = Bet(-best.by_repeat, best.weights, margin)
    return no_drop.is_won(error) and no_gain.is_won(error)


def _is_within(ci: tuple[float, float], margin: float) -> bool:
    low, high = ci
    return -margin <= low and high <= margin


def _mostly_blank(sample: Sample) -> bool:
    """Tell whether most pairs show nothing, so that more such cases would settle nothing."""
    return 2 * sample.blank_pairs > len(sample.seen.paired.by_repeat)
