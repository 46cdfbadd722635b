"""The part of the HTML page that shows the evidence for one edit: its replays and its cards."""

from collections.abc import Iterator

from skilleval.commands.evolve.result import Card, Edit, EditHistory, ReplayCheck, Replayed
from skilleval.core.text import shorten
from skilleval.render.blocks import Block, Fold, Note, Texts
from skilleval.render.figures import percent


def evidence_for(entry: EditHistory) -> Fold:
    description = _describe(entry.edit)
    blocks: list[Block] = [
        Note(f"{entry.reason}.", f"{entry.fate.capitalize()}:"),
        Texts([("The edit", description)]),
    ]
    for check in entry.checks:
        blocks += _check_blocks(check, entry.edit)
    for card in entry.cards:
        blocks += _card_blocks(card)
    return Fold(entry.id, f"{entry.id}, {entry.fate}: {shorten(description, 90)}", blocks)


def _describe(edit: Edit) -> str:
    section = edit.section or "the skill"
    if edit.op == "append":
        return f"append to {section}: {edit.text}"
    if edit.op == "insert":
        return f"insert in {section} after '{edit.old}': {edit.text}"
    if edit.op == "delete":
        return f"delete from {section} '{edit.old}'"
    return f"replace in {section} '{edit.old}': {edit.text}"


def _check_blocks(check: ReplayCheck, final_edit: Edit) -> Iterator[Block]:
    yield Note(check.reason, f"Replay in epoch {check.epoch}, {check.verdict}:")
    if check.edit != final_edit:
        yield Texts([("The edit as it stood", _describe(check.edit))])
    for replay in check.replays:
        yield _side_by_side(replay)


def _side_by_side(replay: Replayed) -> Texts:
    case = f"Case {replay.case}"
    if replay.whole:
        case += ", whole trial"
    control = _with_score(f"{case}, without the edit", replay.control_score)
    edited = _with_score(f"{case}, with the edit", replay.edited_score)
    return Texts([(control, replay.control), (edited, replay.edited)])


def _with_score(heading: str, score: float | None) -> str:
    if score is None:
        return heading
    return f"{heading}: {percent(score)}"


def _card_blocks(card: Card) -> Iterator[Block]:
    yield Note(
        f"{card.pattern} Proposal: {card.proposal}", f"What the editor saw (card {card.id}):"
    )
    columns = []
    for shown in card.ranges:
        heading = f"Case {shown.case}, epoch {shown.epoch}, steps {shown.first} to {shown.last}"
        columns.append((heading, shown.steps))
    yield Texts(columns)
