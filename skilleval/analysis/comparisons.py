"""Compare arms and give verdicts, one family of tests at a time.

A family is a set of comparisons whose p-values are corrected together.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from skilleval.analysis.report import Comparison, HeldBackBy, Verdict
from skilleval.analysis.scores import Paired, Scores
from skilleval.core.inputs import Case
from skilleval.core.manifest import Question
from skilleval.stats.holm import holm
from skilleval.stats.interval import adjusted_t, interval
from skilleval.stats.signflip import Floats, draws_for, sign_flip
from skilleval.stats.sizes import cases_to_settle

_MOST_TAGS = 12
_TAG = "tag:"


@dataclass(frozen=True)
class _Contrast:
    """The arms, the metric and the stratum that one comparison is about."""

    arm: str
    baseline: str
    metric: str = "score"
    stratum: str = "all"


@dataclass(frozen=True)
class _Sample:
    """The paired scores on which one comparison rests."""

    contrast: _Contrast
    seen: Paired
    # Unscored trials are filled in against the arm, and for it. Both are None if there are none.
    worst: Paired | None = None
    best: Paired | None = None
    blank_pairs: int = 0


@dataclass(frozen=True)
class _TestResult:
    p: float
    p_adjusted: float
    # A test alone never says "equivalent".
    verdict: Verdict


def headline(scores: Scores, question: Question) -> list[Comparison]:
    """Compare each pair on its overall score."""
    contrasts = [_Contrast(arm, baseline) for arm, baseline in question.pairs]
    return _family(scores, question, contrasts)


def breakdowns(scores: Scores, question: Question) -> list[Comparison]:
    """Compare each pair on each stratum and on each metric."""
    contrasts = []
    for arm, baseline in question.pairs:
        contrasts += [_Contrast(arm, baseline, stratum=stratum) for stratum in scores.strata]
        contrasts += [_Contrast(arm, baseline, metric=metric) for metric in scores.metrics]
    return _family(scores, question, contrasts)


def slices(scores: Scores, question: Question) -> list[Comparison]:
    """Compare the first pair by tag, and on drafted cases apart from the others."""
    sizes = Counter(label for case in scores.cases for label in _labels(case))
    labels = [label for label, size in sizes.most_common() if size < len(scores.cases)]
    tags = [label for label in labels if label.startswith(_TAG)]
    others = [label for label in labels if not label.startswith(_TAG)]
    arm, baseline = question.pairs[0]
    chosen = sorted(tags[:_MOST_TAGS] + others)
    return _family(scores, question, [_Contrast(arm, baseline, stratum=label) for label in chosen])


def _labels(case: Case) -> list[str]:
    origin = "drafted" if case.drafted else "not drafted"
    return [origin, *(_TAG + tag for tag in set(case.tags))]


def _family(scores: Scores, question: Question, contrasts: Sequence[_Contrast]) -> list[Comparison]:
    samples = [_sample(scores, contrast) for contrast in contrasts]
    samples = [sample for sample in samples if sample.seen.units]
    if not samples:
        return []
    in_general = _test_together(samples, lambda paired: paired.differences, question)
    on_these_cases = _test_together(samples, lambda paired: paired.by_repeat, question)
    return [
        _comparison(sample, general, these_cases, question, len(samples))
        for sample, general, these_cases in zip(samples, in_general, on_these_cases, strict=True)
    ]


def _sample(scores: Scores, contrast: _Contrast) -> _Sample:
    arm = contrast.arm
    baseline = contrast.baseline
    metric = contrast.metric
    cases = [
        case for case in scores.cases if contrast.stratum in ("all", case.stratum, *_labels(case))
    ]
    seen = scores.paired(arm, baseline, metric, cases)
    if not scores.has_unscored(arm, baseline, metric):
        return _Sample(contrast, seen)
    worst = scores.paired(arm, baseline, metric, cases, fill=0.0)
    best = scores.paired(arm, baseline, metric, cases, fill=1.0)
    scored_cases = {case.id for case in cases} & scores.of(arm, metric).keys()
    blank_pairs = sum(case in scored_cases for case, _ in scores.blank_pairs(arm, baseline))
    return _Sample(contrast, seen, worst, best, blank_pairs)


def _test_together(
    samples: Sequence[_Sample], differences_of: Callable[[Paired], Floats], question: Question
) -> list[_TestResult]:
    """Run a family of sign-flip tests. A gain must also survive the worst filling."""
    draws = draws_for(question.level / len(samples))
    gains = []
    p_seen = []
    p_filled = []
    for sample in samples:
        differences = differences_of(sample.seen)
        is_gain = bool(differences.sum() > 0)
        p = sign_flip(differences, draws, question.seed)
        gains.append(is_gain)
        p_seen.append(p)
        if is_gain and sample.worst:
            worst = differences_of(sample.worst)
            p_worst = sign_flip(worst, draws, question.seed) if worst.sum() > 0 else 1.0
            p_filled.append(max(p, p_worst))
        else:
            p_filled.append(p)

    # This is above 1 if the run took several looks: a p-value pays for them before Holm.
    look_penalty = question.alpha / question.level
    adjusted = holm([p * look_penalty for p in p_seen])
    adjusted_filled = holm([p * look_penalty for p in p_filled])
    results = []
    for index, is_gain in enumerate(gains):
        verdict: Verdict = "inconclusive"
        if is_gain and adjusted_filled[index] <= question.alpha:
            verdict = "better"
        elif not is_gain and adjusted[index] <= question.alpha:
            verdict = "worse"
        results.append(_TestResult(p_seen[index], adjusted[index], verdict))
    return results


def _comparison(
    sample: _Sample,
    general: _TestResult,
    these_cases: _TestResult,
    question: Question,
    family_size: int,
) -> Comparison:
    differences = sample.seen.differences
    level = question.level
    ci = interval(differences, general.p, level, question.seed)
    ci_filled = _widest_interval(sample, ci, level)
    verdict, held_back_by = _verdict(general, ci, ci_filled, question)
    cases_needed = None
    if verdict == "inconclusive" and held_back_by != "unscored" and not _mostly_blank(sample):
        cases_needed = cases_to_settle(differences, level / family_size, question.margin, level)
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
        arm_score=float(sample.seen.arm.mean()),
        baseline_score=float(sample.seen.baseline.mean()),
        p_these_cases=these_cases.p,
        these_cases=these_cases.verdict,
        ci_filled=ci_filled,
        cases_needed=cases_needed,
        held_back_by=held_back_by,
        blank_pairs=sample.blank_pairs,
    )


def _widest_interval(sample: _Sample, ci: tuple[float, float], level: float) -> tuple[float, float]:
    """Widen an interval to cover the worst and the best filling of the unscored trials."""
    if sample.worst is None or sample.best is None:
        return ci
    worst = adjusted_t(sample.worst.differences, level)
    best = adjusted_t(sample.best.differences, level)
    ends = [*worst, *ci, *best]
    return min(ends), max(ends)


def _verdict(
    test: _TestResult, ci: tuple[float, float], ci_filled: tuple[float, float], question: Question
) -> tuple[Verdict, HeldBackBy | None]:
    """Return the verdict, and what held it back if the interval suggests a firmer one."""
    if test.verdict != "inconclusive":
        return test.verdict, None
    if test.p_adjusted <= question.alpha:
        # The gain is significant as seen, but not after the worst filling.
        return "inconclusive", "unscored"
    if _is_within(ci_filled, question.margin):
        return "equivalent", None
    if _is_within(ci, question.margin):
        return "inconclusive", "unscored"
    low, high = ci
    if low > 0 or high < 0:
        return "inconclusive", "correction"
    return "inconclusive", None


def _is_within(ci: tuple[float, float], margin: float) -> bool:
    low, high = ci
    return -margin <= low and high <= margin


def _mostly_blank(sample: _Sample) -> bool:
    """Tell whether most pairs show nothing, so that more such cases would settle nothing."""
    return 2 * sample.blank_pairs > len(sample.seen.by_repeat)
