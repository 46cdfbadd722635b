"""Advise the author on the one thing to do after a comparison."""

from skilleval.analysis.doubts import doubt_of
from skilleval.analysis.drafts import rests_on_drafts
from skilleval.analysis.report import STRATUM_DROP, Report
from skilleval.core.text import listing
from skilleval.render.answers import (
    arm_in_words,
    arms_with_broken_answers,
    has_only_refusals,
    how_broken,
    places,
)
from skilleval.render.blocks import Answer
from skilleval.render.pieces import split
from skilleval.render.steps import Steps
from skilleval.stats.signflip import TINY


def next_step(report: Report) -> Answer:
    """Give the most pressing advice: on the run first, then on harm, then on what is unproven."""
    steps = Steps(report)
    return (
        _fix_the_run(report, steps)
        or _fix_the_harm(report, steps)
        or _find_a_gain(report, steps)
        or _before_shipping(report, steps)
    )


def _fix_the_run(report: Report, steps: Steps) -> Answer | None:
    main = report.headline[0]
    if arms_with_broken_answers(report) or (main.held_back_by == "unscored" and main.blank_pairs):
        return _mend_the_answers(report, steps)
    if doubt := doubt_of(report):
        return steps.advise(doubt.next_step, steps.again())
    if main.arm_score == main.baseline_score == 1:
        text = "Both arms pass everything, so this suite cannot show a gain. Add harder cases."
        return steps.advise(text, *steps.adding_cases())
    if main.arm_score == main.baseline_score == 0:
        text = "Both arms fail everything. Read a case to see whether the metrics are fair."
        return steps.advise(text, steps.read_a_case())
    if main.held_back_by == "unscored":
        text = "Fix what left trials unscored, and run it again. Finished calls are cached."
        return steps.advise(text, steps.again())
    return None


def _mend_the_answers(report: Report, steps: Steps) -> Answer:
    if has_only_refusals(report):
        # The same command would only repeat them from the cache.
        text = "The model refused too often. Read its reason, and then remove the cause."
        return steps.advise(text, steps.read_a_case())
    text = (
        f"Too many answers were {how_broken(report)}. Follow the diagnosis below, and run it again."
    )
    return steps.advise(text, steps.after_broken_answers())


def _fix_the_harm(report: Report, steps: Steps) -> Answer | None:
    main, *others = report.headline
    if main.firmest == "worse":
        text = "Do not ship it as it is. Read the cases whose scores fell most."
        return steps.advise(text, steps.read_a_case(), steps.after_an_edit())
    if harmed := places(report, "worse"):
        text = f"Fix the harm {harmed} before you ship it. Read the cases whose scores fell."
        return steps.advise(text, steps.read_a_case(), steps.after_an_edit())
    for row in others:
        if row.firmest == "worse":
            scope = " on this suite" if row.is_clear_only_here else ""
            text = f"Use {arm_in_words(row.baseline)} instead: it does better{scope}."
            return steps.advise(text, steps.after_an_edit())
    return None


def _find_a_gain(report: Report, steps: Steps) -> Answer | None:
    main = report.headline[0]
    if main.firmest == "better":
        return None
    if main.verdict == "equivalent":
        text = f"Drop the {report.noun} for this model, or add the cases that it was written for."
    elif main.firmest == "equivalent":
        text = (
            "It changes nothing that matters on this suite. Add the cases that it was written for, "
            "or drop it for this model."
        )
    else:
        needed = _cases_needed(report)
        text = f"Add cases: {needed} would settle it, if the difference stays this size."
    return steps.advise(text, *steps.adding_cases())


def _cases_needed(report: Report) -> str:
    main = report.headline[0]
    needed = f"about {main.cases_needed:,} in all" if main.cases_needed else "a great many"
    if report.units != report.cases:
        needed += " (a group counts as one)"
    return needed


def _before_shipping(report: Report, steps: Steps) -> Answer:
    """Advise on a skill that is better than its first baseline, at least on these cases."""
    if rests_on_drafts(report):
        text = (
            "Review the drafted cases before you trust this gain. A model wrote their assertions "
            "from the skill, so they favour it."
        )
        return steps.advise(text, steps.reviewing_drafts(steps.subject()), steps.again())
    strata, _ = split(report, report.pairs[0])
    fallen = [row.stratum for row in strata if row.delta < -STRATUM_DROP - TINY]
    if fallen:
        text = f"The score fell on the {listing(fallen)} cases, but they are too few to be sure."
        if report.looks and not report.looks.repeats:
            whole = steps.again("To run every case", without=["--stop-early", "--sample"])
            return steps.advise(f"{text} Run without --stop-early before you ship.", whole)
        return steps.advise(f"{text} Run more of them before you ship.", *steps.adding_cases())
    unbeaten = [row for row in report.headline[1:] if row.firmest != "better"]
    if unbeaten:
        row = unbeaten[0]
        text = (
            f"Try {arm_in_words(row.baseline)} in its place, or add cases that need the "
            f"{report.noun}'s content."
        )
        if row.cases_needed:
            text += f" About {row.cases_needed:,} cases would show whether the two differ."
        return steps.advise(text, *steps.adding_cases())
    if report.versions_tried > 1 and not report.confirmation:
        text = (
            "Run it with --confirm: you have tried several versions, and the best one may just "
            "have been lucky."
        )
        is_a_comparison = steps.typed is not None and steps.typed.command == "compare"
        confirming = steps.again("To confirm it", "--confirm") if is_a_comparison else None
        return steps.advise(text, confirming)
    if report.headline[0].is_clear_only_here:
        text = (
            "Keep it for tasks like these, if its cost suits you. To trust it on others, add "
            f"cases: {_cases_needed(report)}."
        )
        return steps.advise(text, *steps.adding_cases())
    return steps.advise("Keep it, if its cost suits you.", steps.after_an_edit("After an edit"))
