"""Have a person grade a blind sample for the judge, or go through drafted cases."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from skilleval.commands.review.grading import (
    SHEET,
    SHEET_TITLE,
    Item,
    agreement,
    judged_items,
    read_sheet,
)
from skilleval.core.errors import InputError
from skilleval.core.files import write_whole
from skilleval.core.options import check_range
from skilleval.core.settings import Settings, flag_of
from skilleval.core.text import listing
from skilleval.experiment.entry import entry
from skilleval.experiment.results import as_json
from skilleval.inputs.flags import Flags
from skilleval.render.trials_csv import as_csv
from skilleval.runs.folder import RunFolder

if TYPE_CHECKING:
    from skilleval.commands.review.drafts.dialogue import Terminal

_USUAL_SAMPLE = 30
# Shows an item's parts and its place in the sample, and returns y, n, s (skip) or q (stop).
Ask = Callable[[Mapping[str, str], str], str]


@entry
def review(
    run: str | Path,
    suite: str | Path | None = None,
    *,
    sample: int = _USUAL_SAMPLE,
    ask: Ask | None = None,
    drafts: bool = False,
    accept: str | Sequence[str] = (),
    drop: str | Sequence[str] = (),
    settings: Settings | Flags | None = None,
    terminal: "Terminal | None" = None,
) -> dict[str, Any]:
    """Write the sample to the run's review.csv, and report on the grades that stand there.

    With `ask`, each item that has no grade yet is put to it first.

    With `drafts`, `run` is a skill or a suite, whose drafted cases are listed. `accept` and `drop`
    decide on some by their ids. Without those, each is put to the person at `terminal`, if any.
    """
    if drafts:
        from skilleval.commands.review.drafts.command import review_drafts

        if sample != _USUAL_SAMPLE:
            raise InputError("--drafts goes through every drafted case. Leave out --sample.")
        paths = [Path(path) for path in (run, suite) if path]
        return dict(as_json(review_drafts(paths, accept, drop, settings or Settings(), terminal)))
    given = {"a SUITE": suite, "--accept": accept, "--drop": drop}
    if isinstance(settings, Flags):
        given |= {
            flag_of(name): name for name, value in settings.given.items() if value is not False
        }
    if unused := [name for name, value in given.items() if value]:
        raise InputError(f"Without --drafts, {listing(unused)} would have no effect.")
    return _review_grades(run, sample, ask)


def _review_grades(run: str | Path, sample: int, ask: Ask | None) -> dict[str, Any]:
    check_range("--sample", sample, 1)
    folder = RunFolder.open(Path(run))
    grades = read_sheet(folder)
    items = [item for n, item in enumerate(judged_items(folder)) if n < sample or item.id in grades]
    items.sort(key=lambda item: item.id)
    if any(item.id not in grades for item in items):
        _write_sheet(folder, items, grades)
    if ask:
        _ask_for_grades(folder, items, grades, ask)
    return dict(as_json(agreement(folder, items, grades)))


def _ask_for_grades(
    folder: RunFolder, items: Sequence[Item], grades: dict[str, bool | None], ask: Ask
) -> None:
    for n, item in enumerate(items, 1):
        if grades.get(item.id) is not None:
            continue
        parts = {
            "Task": item.task,
            "Reference": item.reference,
            "Actions": item.actions,
            "Answer": item.answer,
            "Item": item.text,
        }
        reply = ask(parts, f"{n} of {len(items)}")
        if reply == "q":
            return
        grades[item.id] = {"y": True, "n": False}.get(reply)
        _write_sheet(folder, items, grades)


def _write_sheet(
    folder: RunFolder, items: Sequence[Item], grades: Mapping[str, bool | None]
) -> None:
    words = {True: "y", False: "n", None: ""}
    rows = [[SHEET_TITLE], ["id", "grade", "item", "task", "reference", "actions", "answer"]]
    for item in items:
        grade = words[grades.get(item.id)]
        rows.append(
            [item.id, grade, item.text, item.task, item.reference, item.actions, item.answer]
        )
    # Grades of answers that a later run replaced are kept, should those come back.
    listed = {item.id for item in items}
    for name, given in grades.items():
        if name not in listed and given is not None:
            rows.append([name, words[given]])
    write_whole(folder.path / SHEET, as_csv(rows).encode("utf-8-sig"))
