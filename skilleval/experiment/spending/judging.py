"""Foresee how many answers the judge will grade, and how much it will write."""

from collections.abc import Sequence

from skilleval.experiment.spending.assumed import assumed_grading
from skilleval.experiment.spending.learned import ELSEWHERE, SAME_ARM, Source
from skilleval.experiment.spending.profiles import Profile
from skilleval.experiment.spending.samples import Grading
from skilleval.experiment.spending.sizes import ArmSize, CaseSize
from skilleval.models.stack import ModelStack


class Judging:
    def __init__(self, judge: ModelStack, judge_hash: str, sources: Sequence[Source]) -> None:
        self._judge = judge
        # These are this judge's earlier gradings, from the best source that has any.
        self.earlier: list[Grading] = []
        self._spread = SAME_ARM
        # These are the cases, and the arms on cases, of which this judge has graded an answer.
        self._graded: set[tuple[str, ...]] = set()
        for source in reversed(sources):
            gradings = []
            for sample in source.samples:
                if sample.grading and sample.grading.judge == judge_hash:
                    gradings.append(sample.grading)
                    self._graded.add((sample.case, sample.grading.criteria))
                    self._graded.add((sample.case, sample.grading.criteria, sample.arm))
            if gradings:
                self.earlier = gradings
                self._spread = ELSEWHERE if source.is_elsewhere else SAME_ARM
        self._graded_before = frozenset(self._graded)
        items = sum(grading.items for grading in self.earlier)
        self._tokens_an_item = sum(each.used.output for each in self.earlier) / max(1, items)

    def has_graded(self, case: CaseSize) -> bool:
        """Tell whether an earlier run had this judge grade the case, by the same criteria."""
        return (case.hash, case.criteria) in self._graded_before

    def chance_to_grade(self, arm: ArmSize, case: CaseSize, profile: Profile) -> float:
        """Return the chance that the next answer has no grade yet."""
        if (case.hash, case.criteria) not in self._graded:
            return 1.0
        if (case.hash, case.criteria, arm.hash) not in self._graded:
            return profile.new_at_first
        return profile.new_later

    def note_graded(self, arm: ArmSize, case: CaseSize) -> None:
        self._graded.add((case.hash, case.criteria))
        self._graded.add((case.hash, case.criteria, arm.hash))

    def output_tokens(self, case: CaseSize, level: int) -> float:
        """Return what the judge writes about one answer, in a cheap, a usual or a dear run."""
        if not self.earlier:
            return assumed_grading(self._judge, case, level)
        factor = (1 / self._spread, 1, self._spread)[level]
        return factor * self._tokens_an_item * case.items
