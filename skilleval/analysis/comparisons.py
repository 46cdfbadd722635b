"""Comparisons and their verdicts, one family at a time."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from skilleval.analysis.report import Comparison, Verdict
from skilleval.analysis.scores import Paired, Scores
from skilleval.core.inputs import Case
from skilleval.core.manifest import Question
from skilleval.stats.holm import holm
from skilleval.stats.interval import adjusted_t, interval
from skilleval.stats.signflip import Floats, draws_for, sign_flip
from skilleval.stats.sizes import cases_to_settle

_MOST_TAGS = 12


@dataclass(frozen=True)
class _Row:
    # Arm, baseline, metric, stratum.
    names: tuple[str, str, str, str]
    seen: Paired
    # With unscored trials filled against the arm, and for it. None where there are none.
    worst: Paired | None
    best: Paired | None
    blank_pairs: int = 0


def headline(scores: Scores, question: Question) -> list[Comparison]:
    return _family(scores, question, [(*pair, "score", "all") for pair in question.pairs])


def breakdowns(scores: Scores, question: Question) -> list[Comparison]:
    parts = [("score", stratum) for stratum in scores.strata]
    parts += [(metric, "all") for metric in scores.metrics]
    return _family(scores, question, [(*pair, *part) for pair in question.pairs for part in parts])


def slices(scores: Scores, question: Question) -> list[Comparison]:
    """The first pair by tag, and on drafted cases and the others. A family of its own."""
    sizes = Counter(label for case in scores.cases for label in _labels(case))
    labels = [label for label, size in sizes.most_common() if size < len(scores.cases)]
    tags = [label for label in labels if label.startswith("tag:")][:_MOST_TAGS]
    chosen = sorted(tags + [label for label in labels if not label.startswith("tag:")])
    return _family(scores, question, [(*question.pairs[0], "score", label) for label in chosen])


def _labels(case: Case) -> list[str]:
    return ["drafted" if case.drafted else "not drafted", *(f"tag:{tag}" for tag in set(case.tags))]


def _row(scores: Scores, names: tuple[str, str, str, str]) -> _Row:
    arm, baseline, metric, stratum = names
    cases = [case for case in scores.cases if stratum in ("all", case.stratum, *_labels(case))]
    seen = scores.paired(arm, baseline, metric, cases)
    if not scores.has_unscored(arm, baseline, metric):
        return _Row(names, seen, None, None)
    worst, best = (scores.paired(arm, baseline, metric, cases, fill) for fill in (0.0, 1.0))
    scored_cases = {case.id for case in cases} & scores.of(arm, metric).keys()
    blank_pairs = sum(case in scored_cases for case, _ in scores.blank_pairs(arm, baseline))
    return _Row(names, seen, worst, best, blank_pairs)


def _family(
    scores: Scores, question: Question, names: Sequence[tuple[str, str, str, str]]
) -> list[Comparison]:
    rows = [row for row in (_row(scores, each) for each in names) if len(row.seen.arm)]
    if not rows:
        return []
    general = _Tests(rows, lambda paired: paired.differences, question)
    these = _Tests(rows, lambda paired: paired.by_repeat, question)
    level, margin, found = question.level, question.margin, []
    for n, row in enumerate(rows):
        differences = row.seen.differences
        delta = round(float(differences.mean()), 12) + 0.0
        low, high = interval(differences, general.p[n], level, question.seed)
        filled = (low, high)
        if row.worst and row.best:
            ends = [*adjusted_t(row.worst.differences, level), low, high]
            ends += adjusted_t(row.best.differences, level)
            filled = (min(ends), max(ends))

        verdict = general.verdict(n)
        held: Literal["correction", "unscored"] | None = None
        if verdict == "inconclusive":
            if general.adjusted[n] <= question.alpha:
                held = "unscored"
            elif max(map(abs, filled)) <= margin:
                verdict = "equivalent"
            elif max(-low, high) <= margin:
                held = "unscored"
            elif low > 0 or high < 0:
                held = "correction"
        needed = None
        if verdict == "inconclusive" and held != "unscored" and not _mostly_blank(row):
            needed = cases_to_settle(differences, level / len(rows), margin, level)
        found.append(
            Comparison(
                *row.names,
                cases=len(differences),
                delta=delta,
                ci=(low, high),
                p=general.p[n],
                p_adjusted=general.adjusted[n],
                verdict=verdict,
                arm_score=float(row.seen.arm.mean()),
                baseline_score=float(row.seen.baseline.mean()),
                p_these_cases=these.p[n],
                these_cases=these.verdict(n),
                ci_filled=filled,
                cases_needed=needed,
                held_back_by=held,
                blank_pairs=row.blank_pairs,
            )
        )
    return found


def _mostly_blank(row: _Row) -> bool:
    """More cases of this kind would settle nothing."""
    return 2 * row.blank_pairs > len(row.seen.by_repeat)


class _Tests:
    """A family of sign-flip tests, each on what was seen and on its worst filling."""

    def __init__(
        self, rows: Sequence[_Row], differences: Callable[[Paired], Floats], question: Question
    ) -> None:
        self._alpha = question.alpha
        draws = draws_for(question.level / len(rows))
        # Above 1 where the run took several looks: a p-value pays for them before Holm.
        looks = question.alpha / question.level
        self._gains = [bool(differences(row.seen).sum() > 0) for row in rows]
        self.p = [sign_flip(differences(row.seen), draws, question.seed) for row in rows]
        self.adjusted = holm([p * looks for p in self.p])
        filled = list(self.p)
        for n, row in enumerate(rows):
            if row.worst and self._gains[n]:
                worst = differences(row.worst)
                p = sign_flip(worst, draws, question.seed) if worst.sum() > 0 else 1.0
                filled[n] = max(filled[n], p)
        self._filled = holm([p * looks for p in filled])

    def verdict(self, n: int) -> Verdict:
        if self._gains[n]:
            return "better" if self._filled[n] <= self._alpha else "inconclusive"
        return "worse" if self.adjusted[n] <= self._alpha else "inconclusive"
