"""The page of an `evolve` report."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from skilleval.analysis.report import Comparison, Report
from skilleval.commands.evolve.evidence import evidence_for
from skilleval.commands.evolve.result import Evolution, EvolveReport, Savings, Validation
from skilleval.core.text import count, listing, points, shorten
from skilleval.experiment.results import from_json
from skilleval.render import pieces
from skilleval.render.blocks import (
    TONES,
    Answer,
    Block,
    Bullets,
    Diff,
    Forest,
    Grid,
    Note,
    Step,
    estimate,
)
from skilleval.render.figures import likely_range, percent
from skilleval.render.junit import suite_of
from skilleval.render.page import Page, framed, plain_page
from skilleval.render.steps import Steps
from skilleval.runs.folder import RunFolder

_MOST_EDITS_SHOWN = 10
_ARM_LABELS = {"skill": "evolved", "previous": "original"}
_SHORT_ANSWERS = {
    "better": "Yes",
    "worse": "No, it is worse",
    "equivalent": "No",
    "inconclusive": "Not shown, though validation passed",
}


class _FinalTest(NamedTuple):
    """The comparisons on the test cases."""

    against_original: Comparison
    against_no_skill: Comparison
    # This compares the skill that also has the unconfirmed edits with the original.
    unconfirmed: Comparison | None = None


def page(result: Mapping[str, Any], full: bool) -> Page:
    report = from_json(result, EvolveReport)
    if report.evolve is None or not report.headline:
        return plain_page(report, full)
    return Page(framed(report, _body(report, report.evolve, full), full=full), [suite_of(report)])


def _body(report: Report, evolution: Evolution, full: bool) -> Iterator[Block]:
    test = _FinalTest(*report.headline)
    yield _main_answer(test, evolution)
    yield _next_step(report, test, evolution)
    yield Answer("Scores:", "")
    estimates = [estimate(_label(row), row) for row in report.headline]
    yield pieces.differences(Forest("on test cases", estimates), full)
    yield from pieces.held_back(report.headline)
    if evolution.promoted:
        edits = count(evolution.promoted, "edit")
        yield Answer("What changed?", f"{edits}, which validation confirmed:")
        yield Diff(evolution.diff)
    yield from _other_edits(evolution, full)
    if evolution.validations:
        yield from _validations(evolution.validations)
        yield Bullets(list(_facts_about_the_search(evolution)))
    if full:
        yield from _details(report, evolution)
    yield Note(f"Validated skill: {evolution.skill}", local=True)
    if evolution.unconfirmed:
        yield Note(f"With the unconfirmed edits too: {evolution.unconfirmed}", local=True)


def _details(report: Report, evolution: Evolution) -> Iterator[Block]:
    if evolution.edits:
        yield Answer("The evidence for each edit", "")
    for entry in evolution.edits:
        yield evidence_for(entry)
    yield Answer("Where?", "Here `skill` is the evolved skill, and `previous` is the original.")
    yield from pieces.breakdown(report, True)
    yield pieces.costs(report)


def _label(row: Comparison) -> str:
    if row.arm == "unconfirmed":
        return row.arm
    return " vs ".join(_ARM_LABELS.get(arm, arm) for arm in (row.arm, row.baseline))


def _main_answer(test: _FinalTest, evolution: Evolution) -> Answer:
    row = test.against_original
    doubts = _doubts(test, evolution)
    better_with_doubts = row.verdict == "better" and bool(doubts)
    scores = (
        f"on {count(row.cases, 'test case')} that played no part in the editing, it scores "
        f"{percent(row.arm_score)} against the original's {percent(row.baseline_score)} "
        f"(the true change is probably {likely_range(row)})"
    )
    if evolution.no_change:
        text = f"No change: {evolution.no_change}."
    elif better_with_doubts:
        text = f"It beats the original, but {listing(doubts)}: {scores}."
    else:
        text = f"{_SHORT_ANSWERS[row.verdict]}: {scores}."
    if doubts and not better_with_doubts:
        text += f" Also, {listing(doubts)}."
    if test.unconfirmed and test.unconfirmed.verdict in ("better", "worse"):
        text += (
            " On the test cases, the skill with the unconfirmed edits is "
            f"{test.unconfirmed.verdict} than the original."
        )
    tone = TONES[row.verdict]
    if evolution.no_change or better_with_doubts:
        tone = "unsure"
    return Answer("Did it get better?", text, tone)


def _doubts(test: _FinalTest, evolution: Evolution) -> list[str]:
    """Return what speaks against the evolved skill, whatever its overall score."""
    doubts = []
    if evolution.harms:
        doubts.append(f"it scores lower in {listing(evolution.harms, 3)}")
    row = test.against_no_skill
    if row.verdict != "better":
        relation = "worse than" if row.verdict == "worse" else "not shown to beat"
        doubts.append(f"it is {relation} no skill at all ({percent(row.baseline_score)})")
    return doubts


def _next_step(report: Report, test: _FinalTest, evolution: Evolution) -> Answer:
    steps = Steps(report)
    row = test.against_original
    if test.against_no_skill.verdict == "worse":
        text = "Use this model without the skill, until you have a version that beats no skill."
        return steps.advise(text)
    if test.unconfirmed and test.unconfirmed.delta > row.delta:
        text = "The skill with the unconfirmed edits did best. Try it with `gate` on new cases."
        if test.unconfirmed.cases_needed:
            text += f" About {test.unconfirmed.cases_needed:,} cases would settle it."
        return steps.advise(text, _gating(report, steps, evolution.unconfirmed))
    if evolution.harms:
        return steps.advise("Read the cases whose score fell before you use the evolved skill.")
    if row.verdict == "better":
        return steps.advise("Read the diff, and then use the evolved skill.", steps.whole_report())
    if evolution.promoted and row.verdict == "inconclusive":
        text = "Add cases, and try the evolved skill with `gate`."
        return steps.advise(text, _gating(report, steps, evolution.skill))
    return steps.advise("Keep the original.", steps.whole_report())


def _gating(report: Report, steps: Steps, version: str | None) -> Step | None:
    """Offer to gate a version that the run wrote against the original."""
    typed = steps.typed
    heading = RunFolder(Path(report.run)).heading() if report.run else None
    if not (typed and heading and version and typed.path(version).exists()):
        return None
    gate = typed.for_command("gate", version, heading.suite.path)
    return Step("With the new cases", gate.with_flag("--against", typed.arguments[0]))


def _other_edits(evolution: Evolution, full: bool) -> Iterator[Block]:
    """List the edits that were not promoted, with the undecided ones first."""
    others = [entry for entry in evolution.edits if entry.fate != "promoted"]
    if not others:
        return
    others.sort(key=lambda entry: entry.fate != "too few cases to tell")
    shown = others if full else others[:_MOST_EDITS_SHOWN]
    lines = []
    for entry in shown:
        quoted = shorten(entry.edit.text or entry.edit.old, 50)
        lines.append(f'{entry.id} "{quoted}" {entry.fate}: {entry.reason}.')
    if len(shown) < len(others):
        lines.append(f"{len(others) - len(shown)} more are in the full report.")
    question = "What became of the other edits?" if evolution.promoted else "What was tried?"
    yield Answer(question, "")
    yield Bullets(lines)


def _validations(validations: Sequence[Validation]) -> Iterator[Block]:
    yield Answer(
        "What did validation show?",
        "Each epoch (one round of editing) tested its edits on cases that the editor never saw. "
        "The intervals are widened, because each epoch is one more chance of a fluke.",
    )
    rows = []
    for validation in validations:
        low, high = validation.ci
        rows.append(
            [
                str(validation.epoch),
                listing(validation.edits, 4),
                points(validation.delta),
                f"{points(low)} to {points(high)}",
                validation.outcome,
            ]
        )
    yield Grid(["epoch", "edits", "change", "interval", "validation"], rows)


def _facts_about_the_search(evolution: Evolution) -> Iterator[str]:
    if evolution.steps.saved or evolution.steps.whole:
        yield _steps_saved(evolution.steps)
    if evolution.reflections:
        yield (
            f"The editor revised {count(evolution.reflections, 'edit')} after a replay, and "
            f"{evolution.repaired} then passed."
        )
    if evolution.provisional:
        later = evolution.promoted_later
        text = (
            f"Of {count(evolution.provisional, 'edit')} that validation did not confirm at first, "
            f"it later confirmed {len(later)}"
        )
        if later:
            text += ": " + listing([f"{name} in epoch {epoch}" for name, epoch in later.items()])
        yield f"{text}."
    yield (
        "If the model's answers vary from run to run, a validation confirms a true gain of "
        f"10 points about {evolution.power:.0%} of the time."
    )


def _steps_saved(steps: Savings) -> str:
    total = steps.saved + steps.played
    text = (
        f"Replaying only the steps that went wrong saved {steps.saved:,} of {total:,} steps "
        f"({percent(steps.saved / total)})."
    )
    if steps.whole:
        text += f" {steps.whole} of {steps.replays} replays had to play the whole trial."
    return text
