"""Lay out two candidates side by side."""

from collections.abc import Iterator

from skilleval.analysis.doubts import doubt_of
from skilleval.analysis.report import Comparison
from skilleval.commands.compare.result import CompareReport, Versus
from skilleval.core.text import listing, points
from skilleval.render import answers, pieces
from skilleval.render.blocks import TONES, Answer, Block, Forest, Note, SkillEdit, estimate
from skilleval.render.difference import claim, flipped_checks
from skilleval.render.figures import percent
from skilleval.render.steps import Steps


def side_by_side(report: CompareReport, versus: Versus, full: bool) -> Iterator[Block]:
    main, *others = report.headline
    yield _which_is_better(report, versus, main)
    if parts := versus.skill_changes.names:
        yield Note(f"The two differ in {listing(parts)}.")
    yield _next_step(report, versus, main)
    if not versus.is_the_same:
        yield from flipped_checks(versus.checks, main, full)
    yield SkillEdit(main.arm, main.baseline)
    yield Answer("Side by side:", f"The arm {main.baseline} is {versus.source}.")
    yield pieces.costs(report)
    if full or others:
        estimates = [estimate(row.baseline, row) for row in report.headline]
        yield pieces.differences(Forest("against", estimates), full)
    if full:
        yield answers.where(report)
        yield from pieces.breakdown(report, full)
        yield from pieces.moves(report)


def _which_is_better(report: CompareReport, versus: Versus, main: Comparison) -> Answer:
    question = "Which is better?"
    if versus.is_the_same:
        return Answer(question, f"Neither: the {report.noun} is the same as {versus.source}.")
    winners = {"better": f"The {report.noun}", "worse": versus.source, "equivalent": "Neither"}
    text = (
        f"{winners.get(main.firmest, 'Not shown')}: the {report.noun} scored "
        f"{percent(main.arm_score)}, against {percent(main.baseline_score)} for {versus.source}. "
        f"{claim(main, report.margin)}"
    )
    if answers.arms_with_broken_answers(report):
        caveat = f"But many answers were {answers.how_broken(report)}."
        return Answer(question, f"{text} {caveat}", "unsure")
    if doubt := doubt_of(report):
        return Answer(question, f"{text} {doubt.cause}", "unsure")
    return Answer(question, text, TONES[main.firmest])


def _next_step(report: CompareReport, versus: Versus, main: Comparison) -> Answer:
    steps = Steps(report)
    if versus.is_the_same:
        text = "Make your edit, or give --versus another version, such as the commit before it."
        return steps.advise(text, steps.after_an_edit())
    if answers.arms_with_broken_answers(report) or main.held_back_by == "unscored":
        text = "Follow the warnings below, so that every answer is whole and scored. Then rerun."
        return steps.advise(text, steps.after_broken_answers())
    if doubt := doubt_of(report):
        return steps.advise(doubt.next_step, steps.again())
    if harm := _harm(report, versus, main):
        return steps.advise(harm, steps.read_a_case(), steps.after_an_edit())
    if main.firmest == "better":
        return steps.advise(f"Prefer the {report.noun} to {versus.source}, if its cost suits you.")
    if main.firmest == "equivalent":
        margin = points(report.margin, sign=False)
        text = f"Unless {margin} points matter to you, choose the one that costs less."
        return steps.advise(text)
    text = "To tell them apart, run this again with more --repeats, or add cases."
    return steps.advise(text, steps.again("With more repeats", "--repeats", 2 * report.repeats))


def _harm(report: CompareReport, versus: Versus, main: Comparison) -> str | None:
    if main.firmest == "worse":
        return f"Use {versus.source}, or read the cases in which the {report.noun} fell behind it."
    if harmed := answers.places(report, "worse"):
        return f"The {report.noun} does worse {harmed}. Read those cases before you choose it."
    for row in report.headline[1:]:
        if row.firmest == "worse":
            return (
                f"Do not ship it as it is: it does worse than {answers.arm_in_words(row.baseline)}."
            )
    return None
