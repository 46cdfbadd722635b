"""Decide whether a run can stop at a planned look at its results so far."""

from skilleval.analysis.comparisons import headline
from skilleval.analysis.scores import Scores
from skilleval.core.manifest import Looks, Question
from skilleval.core.records import replace
from skilleval.stats.looks import chance_to_settle, nominal_levels

# Giving up raises no false verdict; it only loses a true one now and then.
_HOPELESS_CHANCE = 0.05
# A run does not give up before this share of its cases.
_EARLIEST_TO_GIVE_UP = 0.3


def take_look(scores: Scores, question: Question, planned: tuple[int, ...], taken: int) -> Question:
    """Return the question as of look number `taken`. Its `looks.ended` is set if the run stops."""
    levels = nominal_levels(planned, question.alpha, len(question.pairs))
    looks = Looks(planned, taken, levels[taken - 1])
    if taken == len(planned):
        return replace(question, looks=replace(looks, ended="last look"))
    now = replace(question, looks=looks)
    rows = headline(scores, now)
    if len(rows) < len(question.pairs):
        return now  # Some pair has no scored case yet.
    unsettled = [row for row in rows if row.verdict == "inconclusive"]
    if not unsettled:
        return replace(question, looks=replace(looks, ended="settled"))
    if planned[taken - 1] < _EARLIEST_TO_GIVE_UP * planned[-1]:
        return now
    chances = [
        chance_to_settle(
            scores.paired(row.arm, row.baseline).differences,
            planned=planned[-1],
            threshold=levels[-1] / len(unsettled),
            level=levels[-1],
            margin=question.margin,
        )
        for row in unsettled
    ]
    if max(chances) < _HOPELESS_CHANCE:
        return replace(question, looks=replace(looks, ended="hopeless"))
    return now
