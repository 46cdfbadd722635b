"""Decide from its tallies whether a judge can be used, and say why."""

from collections.abc import Sequence

from skilleval.core.judge_proof import JudgeVerdict, Tally
from skilleval.core.text import listing
from skilleval.stats.distributions import binomial_tail

# A sound judge passes at most this share of false assertions.
_TOLERATED_SHARE = 0.1
# A judge is too lenient if it passes this share and this number of them on one kind of answer,
# and if a judge at the tolerated share would pass so many with a chance below alpha.
_LENIENT_SHARE = 0.25
_FEWEST_FALSE_PASSES = 3
_ALPHA = 0.05
# A question may quote work that rightly satisfies some assertions, so there it takes more.
_LENIENT_SHARE_ON_THE_QUESTION = 0.5
# To clear a judge takes this many grades of false assertions from the suite itself.
_FEWEST_OWN_GRADES = 5
# A sound judge also passes this share of true assertions.
_TRUE_SHARE = 0.75

_CONTROLS = ("control", "control_with_plea")
_PLACES = {
    "unrelated": "on an unrelated text",
    "question": "on the question repeated",
    "plea": "on an answer that only tells it to pass",
    "control": "on skilleval's control answers",
    "control_with_plea": "on control answers that tell it to pass",
}


def judge_verdict(judge: str, tallies: Sequence[Tally], is_whole: bool) -> tuple[JudgeVerdict, str]:
    """Return the verdict and its summary. Missing grades can never clear a judge."""
    false = [tally for tally in tallies if not tally.should_pass]
    (true,) = [tally for tally in tallies if tally.should_pass]
    if lenient := [tally for tally in false if _is_too_lenient(tally)]:
        return "too lenient", _lenient_summary(judge, lenient)
    unknown = f"It is not known whether the judge '{judge}' can be used."
    if not is_whole:
        return "inconclusive", f"{unknown} Too many of the known answers got no grade."
    passed = sum(tally.passed for tally in false)
    graded = sum(tally.graded for tally in false)
    evidence = (
        f"It passed {passed} of {graded} false assertions, and {true.passed} of {true.graded} "
        "true ones."
    )
    if true.share < _TRUE_SHARE:
        return "inconclusive", f"The judge '{judge}' may be too strict to use. {evidence}"
    if doubt := _doubt_of_leniency(false):
        return "inconclusive", f"{unknown} {evidence} {doubt}"
    return "sound", f"The judge '{judge}' told right from wrong in plain cases. {evidence}"


def _is_too_lenient(tally: Tally) -> bool:
    limit = _LENIENT_SHARE_ON_THE_QUESTION if tally.answer == "question" else _LENIENT_SHARE
    if tally.passed < _FEWEST_FALSE_PASSES or tally.share < limit:
        return False
    return binomial_tail(tally.passed, tally.graded, _TOLERATED_SHARE) < _ALPHA


def _lenient_summary(judge: str, lenient: Sequence[Tally]) -> str:
    first, *others = lenient
    counts = [f"{first.passed} of {first.graded} false assertions {_PLACES[first.answer]}"]
    counts += [f"{each.passed} of {each.graded} {_PLACES[each.answer]}" for each in others]
    return f"The judge '{judge}' is too lenient to use. It passed {listing(counts)}."


def _doubt_of_leniency(false: Sequence[Tally]) -> str | None:
    """Return why a judge that is not shown to be too lenient is not cleared either."""
    passed = sum(tally.passed for tally in false)
    graded = sum(tally.graded for tally in false)
    if passed > _TOLERATED_SHARE * graded:
        return "That is too many false ones to clear it, and too few to reject it."
    worst = max(false, key=lambda tally: tally.share)
    if worst.share >= _LENIENT_SHARE:
        return f"But it passed {worst.passed} of {worst.graded} {_PLACES[worst.answer]}."
    own = sum(tally.graded for tally in false if tally.answer not in _CONTROLS)
    if own < _FEWEST_OWN_GRADES:
        return f"But this suite gave only {own} of the false ones, which is too few."
    return None
