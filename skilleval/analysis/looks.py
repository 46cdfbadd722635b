"""Whether to stop at a planned look."""

from dataclasses import replace

from skilleval.analysis.comparisons import headline
from skilleval.analysis.scores import Scores
from skilleval.core.manifest import Looks, Question
from skilleval.stats.looks import chance_to_settle, nominal_levels

# Giving up raises no false verdict; it only loses a true one now and then.
_HOPELESS = 0.05
_EARLIEST_TO_GIVE_UP = 0.3


def take_look(scores: Scores, question: Question, planned: tuple[int, ...], taken: int) -> Question:
    """The question as it stands at look number `taken`. Its `looks.ended` is set if that is all."""
    family = len(question.pairs)
    levels = nominal_levels(planned, question.alpha, family)
    looks = Looks(planned, taken, levels[taken - 1])
    if taken == len(planned):
        return replace(question, looks=replace(looks, ended="last look"))
    rows = headline(scores, replace(question, looks=looks))
    unsettled = [row for row in rows if row.verdict == "inconclusive"]
    if len(rows) == family and not unsettled:
        looks = replace(looks, ended="settled")
    elif len(rows) == family and planned[taken - 1] >= _EARLIEST_TO_GIVE_UP * planned[-1]:
        chances = [
            chance_to_settle(
                scores.paired(row.arm, row.baseline).differences,
                planned[-1],
                levels[-1] / len(unsettled),
                levels[-1],
                question.margin,
            )
            for row in unsettled
        ]
        looks = replace(looks, ended="hopeless") if max(chances) < _HOPELESS else looks
    return replace(question, looks=looks)
