"""Lay out what a trim did, and why."""

from collections.abc import Iterator

from skilleval.commands.ablate.result import AblateReport, SectionResult, Trim
from skilleval.core.text import listing, points
from skilleval.render.blocks import Answer, Block, Note, SectionGrid
from skilleval.render.steps import Steps

_SECTIONS_NAMED = 20


def trim_table(report: AblateReport, trim: Trim) -> Iterator[Block]:
    if all(section.effect is None for section in report.sections):
        return
    yield Answer("What went into the trim?", "")
    header = ["section", "tokens", "without it", "cases moved", "decision"]
    yield SectionGrid(header, [_row(report, trim, section) for section in report.sections])
    text = '"Without it" is a rough estimate of the change in points, and no verdict.'
    if trim.delta is not None:
        text += f" The trimmed {report.noun} was tested as a whole, on fresh trials."
    yield Note(text)


def trim_outcome(report: AblateReport, trim: Trim) -> Answer:
    names = listing(trim.removed, _SECTIONS_NAMED)
    if trim.delta is None:
        text = f"Nothing was written: {trim.reason}."
        if trim.removed:
            text += f" Without that test, it is only a guess that {names} could go."
        return Answer("Trim:", text, "unsure")
    change = _change_in_words(trim.delta)
    scored = f"Without {names}, the {report.noun} scored {change} in a new test."
    if trim.file:
        text = (
            f"Wrote {trim.file}, which is about {trim.tokens_saved:,} tokens shorter. {scored} "
            f"On this suite, it does not lose more than {points(report.margin, sign=False)} points."
        )
    else:
        text = f"Nothing was written. {scored} It was turned down, because {trim.reason}."
    if trim.kept:
        text += f" Kept {listing(trim.kept)}: safe to drop alone, but not together with the rest."
    return Answer("Trim:", text, "good" if trim.holds else "unsure")


def _change_in_words(delta: float) -> str:
    size = points(delta, sign=False)
    if size == "0":
        return "the same"
    unit = "point" if size == "1" else "points"
    return f"{size} {unit} {'higher' if delta > 0 else 'lower'}"


def _row(report: AblateReport, trim: Trim, section: SectionResult) -> list[str]:
    effect = section.effect
    if effect is None:
        effect = next((row.delta for row in report.headline if row.arm == section.arm), None)
    covered = report.coverage.sections if report.coverage else ()
    cases = next((each.cases for each in covered if each.name == section.name), None)
    decision = "kept"
    if section.name in trim.removed:
        decision = "removed" if trim.holds else "proposed"
    elif section.verdict == "untested":
        decision = "untested"
    return [
        section.name,
        f"{section.tokens:,}",
        "-" if effect is None else points(effect),
        "-" if cases is None else str(len(cases)),
        decision,
    ]


def after_a_trim(report: AblateReport, trim: Trim) -> Answer:
    steps = Steps(report)
    if trim.holds:
        text = (
            f"Read what was removed before you use {trim.file}. The suite did not need it, but a "
            "task that the suite lacks still may."
        )
        return steps.advise(text, steps.whole_report())
    if needed := trim.max_trials_needed:
        text = (
            f"Run it again with --max-trials {needed}, which would probably settle it, or accept "
            "a larger drop with --margin."
        )
        return steps.advise(text, steps.again("To settle it", "--max-trials", needed))
    if len(trim.removed) > 1:
        text = f"Keep the {report.noun} as it is, or name fewer sections to try with --sections."
        return steps.advise(text, steps.again("To try one", "--sections", trim.removed[0]))
    return steps.advise(f"Keep the {report.noun} as it is.", steps.whole_report())
