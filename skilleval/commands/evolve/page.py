"""The page of an evolution."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from skilleval.analysis.report import Comparison, Report
from skilleval.commands.evolve.result import Edit, EditHistory, Evolution, EvolveReport
from skilleval.core.text import count, listing, points, shorten
from skilleval.experiment.results import from_json
from skilleval.render import pieces
from skilleval.render.blocks import (
    TONES,
    Answer,
    Block,
    Bullets,
    Diff,
    Fold,
    Forest,
    Grid,
    Note,
    Texts,
    estimate,
)
from skilleval.render.figures import percent, span
from skilleval.render.junit import suite_of
from skilleval.render.page import Page, framed, plain_page

_EDITS_SHOWN = 10
_QUESTION = "Did it get better?"


def page(result: Mapping[str, Any], full: bool) -> Page:
    report = from_json(result, EvolveReport)
    if report.evolve is None or not report.headline:
        return plain_page(report, full)
    return Page(framed(report, _evolution(report, report.evolve, full)), [suite_of(report)])


def _evolution(report: Report, made: Evolution, full: bool) -> Iterator[Block]:
    yield _lead(report.headline, made)
    yield Forest("on test cases", [estimate(_pair(row), row) for row in report.headline])
    yield from pieces.held_back(report.headline)
    if made.promoted:
        yield Answer(
            "What changed?", f"{count(made.promoted, 'edit')}, which validation confirmed:"
        )
        yield Diff(made.diff)
    if made.edits:
        yield from _fates(made, full)
    if made.validations:
        rows = [
            [
                str(v.epoch),
                listing(v.edits, 4),
                points(v.delta),
                " to ".join(map(points, v.ci)),
                v.outcome,
            ]
            for v in made.validations
        ]
        yield Answer("What did validation show?", "Intervals are widened for the epochs.")
        yield Grid(["epoch", "edits", "change", "interval", "validation"], rows)
        yield Bullets(list(_counts(made)))
    yield Answer("Next:", _next_step(report.headline, made))
    if full:
        yield from [Answer("The evidence for each edit", "")] * bool(made.edits)
        yield from (_dossier(each) for each in made.edits)
        yield Answer("Where?", "Here `skill` is the evolved one, and `previous` the original.")
        yield from pieces.breakdown(report, full)
        yield pieces.costs(report)
    yield Note(f"Validated skill: {made.skill}", local=True)
    if made.unconfirmed:
        yield Note(f"With the unconfirmed edits too: {made.unconfirmed}", local=True)


def _pair(row: Comparison) -> str:
    names = {"skill": "evolved", "previous": "original"}
    if row.arm == "unconfirmed":
        return row.arm
    return " vs ".join(names.get(arm, arm) for arm in (row.arm, row.baseline))


def _lead(rows: Sequence[Comparison], made: Evolution) -> Answer:
    row, bare, *other = rows
    scores = (
        f"on {count(row.cases, 'test case')} that no step saw, it scores {percent(row.arm_score)} "
        f"against the original's {percent(row.baseline_score)} ({span(row)} points)"
    )
    doubts = [f"it falls short in {listing(made.harms, 3)}"] * bool(made.harms)
    if bare.verdict != "better":
        how = "worse than" if bare.verdict == "worse" else "not shown to beat"
        doubts.append(f"it is {how} no skill at all ({percent(bare.baseline_score)})")
    lead = {
        "better": f"Than the original, but {listing(doubts)}" if doubts else "Yes",
        "worse": "No, it is worse",
        "equivalent": "No",
        "inconclusive": "Not shown, though validation passed",
    }[row.verdict]
    text = f"No change: {made.no_change}." if made.no_change else f"{lead}: {scores}."
    if doubts and row.verdict != "better":
        text += f" Also, {listing(doubts)}."
    if other and other[0].verdict in ("better", "worse"):
        text += (
            f" On the test cases, the unconfirmed skill is {other[0].verdict} than the original."
        )
    unsure = made.no_change or (doubts and row.verdict == "better")
    return Answer(_QUESTION, text, "unsure" if unsure else TONES[row.verdict])


def _next_step(rows: Sequence[Comparison], made: Evolution) -> str:
    row, bare, *other = rows
    if bare.verdict == "worse":
        return "Use no skill on this model, until one beats that."
    if other and other[0].delta > row.delta:
        needed = (
            f" About {other[0].cases_needed:,} would settle it." if other[0].cases_needed else ""
        )
        return f"The unconfirmed skill did best. Try it with `gate` on new cases.{needed}"
    if made.harms:
        return "Read the cases that fell before you take the evolved skill."
    if row.verdict == "better":
        return "Read the diff, and then take the evolved skill."
    if made.promoted and row.verdict == "inconclusive":
        return "Add cases, and try the evolved skill with `gate`."
    return "Keep the original."


def _said(edit: Edit) -> str:
    place = {"append": "append to", "insert": "insert in", "delete": "delete from"}
    old = f" {'after ' * (edit.op == 'insert')}'{edit.old}'" * (edit.op != "append")
    text = f": {edit.text}" * (edit.op != "delete")
    return f"{place.get(edit.op, 'replace in')} {edit.section or 'the skill'}{old}{text}"


def _fates(made: Evolution, full: bool) -> Iterator[Block]:
    rest = [each for each in made.edits if each.fate != "promoted"]
    rest.sort(key=lambda each: each.fate != "too few cases to tell")
    if not rest:
        return
    shown = rest if full else rest[:_EDITS_SHOWN]
    yield Answer("What became of the other edits?" if made.promoted else "What was tried?", "")
    yield Bullets(
        [f'{e.id} "{shorten(e.edit.text or e.edit.old, 50)}" {e.fate}: {e.reason}.' for e in shown]
        + [f"{len(rest) - len(shown)} more are in the HTML report."] * (len(shown) < len(rest))
    )


def _counts(made: Evolution) -> Iterator[str]:
    steps = made.steps
    if steps.saved or steps.whole:
        total = steps.saved + steps.played
        share = percent(steps.saved / total)
        text = f"Local replay saved {steps.saved:,} of {total:,} steps ({share})."
        yield text + f" {steps.whole} of {steps.replays} replays were whole." * bool(steps.whole)
    if made.reflections:
        yield f"Reflection repaired {made.repaired} of {count(made.reflections, 'edit')}."
    if made.provisional:
        when = listing([f"{name} in epoch {epoch}" for name, epoch in made.promoted_later.items()])
        text = (
            f"{len(made.promoted_later)} of {count(made.provisional, 'provisional edit')} promoted"
        )
        yield f"{text}{when and f': {when}'}."
    yield f"With a noisy model, a validation confirms a 10-point gain {made.power:.0%} of the time."


def _dossier(each: EditHistory) -> Fold:
    inside: list[Block] = [Note(f"{each.reason}.", f"{each.fate.capitalize()}:")]
    inside.append(Texts([("The edit", _said(each.edit))]))
    for check in each.checks:
        inside.append(Note(check.reason, f"Replay in epoch {check.epoch}, {check.verdict}:"))
        inside += [Texts([("The edit as it stood", _said(check.edit))])] * (check.edit != each.edit)
        for one in check.replays:
            where = f"Case {one.case}" + ", whole trial" * bool(one.whole)
            sides = (
                ("without", one.control, one.control_score),
                ("with", one.edited, one.edited_score),
            )
            inside.append(
                Texts(
                    [
                        (
                            f"{where}, {word} the edit"
                            + f": {percent(score)}" * (score is not None),
                            text,
                        )
                        for word, text, score in sides
                    ]
                )
            )
    for card in each.cards:
        inside.append(Note(f"{card.pattern} Proposal: {card.proposal}", f"Card {card.id}:"))
        places = [
            (f"Case {r.case}, epoch {r.epoch}, steps {r.first} to {r.last}", r.steps)
            for r in card.ranges
        ]
        inside.append(Texts(places))
    return Fold(each.id, f"{each.id}, {each.fate}: {shorten(_said(each.edit), 90)}", inside)
