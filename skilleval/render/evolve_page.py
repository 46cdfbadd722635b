"""The page of an evolution."""

from collections.abc import Iterator

from skilleval.analysis.evolved import Edit, EditHistory, Evolution
from skilleval.analysis.report import Comparison, Report
from skilleval.core.text import count, listing, points, shorten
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

_EDITS_SHOWN = 10
_QUESTION = "Did it get better?"


def evolution(report: Report, made: Evolution, full: bool) -> Iterator[Block]:
    yield _lead(report.headline[0], made)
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
        yield Grid(["epoch", "edits", "change", "interval", "validation"], rows)
        yield Bullets(list(_counts(made)))
    if full:
        yield from (_dossier(each) for each in made.edits)
        yield from pieces.breakdown(report, full)
        yield pieces.costs(report)
    yield Note(f"Validated skill: {made.skill}", local=True)
    if made.unconfirmed:
        yield Note(f"With the unconfirmed edits too: {made.unconfirmed}", local=True)


def _pair(row: Comparison) -> str:
    names = {"skill": "evolved", "previous": "original"}
    return " vs ".join(names.get(arm, arm) for arm in (row.arm, row.baseline))


def _lead(row: Comparison, made: Evolution) -> Answer:
    if made.no_change:
        return Answer(_QUESTION, f"No change: {made.no_change}.", "unsure")
    scores = (
        f"on {count(row.cases, 'test case')} that no step saw, it scores {percent(row.arm_score)} "
        f"against the original's {percent(row.baseline_score)} ({span(row)} points)"
    )
    text = {
        "better": f"Yes: {scores}.",
        "worse": f"No, it is worse: {scores}. Keep the original.",
        "equivalent": f"No: {scores}. Keep the original.",
        "inconclusive": f"Not shown, though validation passed: {scores}.",
    }[row.verdict]
    return Answer(_QUESTION, text, TONES[row.verdict])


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
    if steps.replays:
        share = percent(steps.saved / (steps.saved + steps.played))
        text = (
            f"Local replay saved {steps.saved:,} of {steps.saved + steps.played:,} steps ({share})."
        )
        yield text + f" {steps.whole} of {steps.replays} replays were whole." * bool(steps.whole)
        yield f"Reflection repaired {made.repaired} of {count(made.reflections, 'edit')}."
    when = listing([f"{name} in epoch {epoch}" for name, epoch in made.promoted_later.items()])
    text = f"{len(made.promoted_later)} of {count(made.provisional, 'provisional edit')} promoted"
    yield f"{text}{when and f': {when}'}."
    yield f"With a noisy model, a validation confirms a 10-point gain {made.power:.0%} of the time."


def _dossier(each: EditHistory) -> Fold:
    inside: list[Block] = [Note(f"{each.reason}.", f"{each.fate.capitalize()}:")]
    inside.append(Texts([("The edit", _said(each.edit))]))
    for card in each.cards:
        inside.append(Note(f"{card.pattern} Proposal: {card.proposal}", f"Card {card.id}:"))
        places = [
            (f"Case {r.case}, epoch {r.epoch}, steps {r.first} to {r.last}", r.steps)
            for r in card.ranges
        ]
        inside.append(Texts(places))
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
    return Fold(each.id, f"{each.id}, {each.fate}: {shorten(_said(each.edit), 90)}", inside)
