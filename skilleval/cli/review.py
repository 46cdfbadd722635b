import sys
from typing import TYPE_CHECKING, Annotated

import typer

from skilleval.cli.options import Json, RunPath
from skilleval.cli.output import out, print_json
from skilleval.core.text import count

if TYPE_CHECKING:
    from skilleval.studies.review import Agreement, Item


def review(
    run: RunPath,
    sample: Annotated[int, typer.Option(min=1, metavar="N", help="How many items to grade.")] = 30,
    as_json: Json = False,
) -> None:
    """Grade a blind sample yourself, and see how far the judge agrees.

    On a terminal it asks. Otherwise it writes review.csv in the run folder, for you to fill in.

    Example: skilleval review reports/first
    """
    from skilleval.core.files import write_whole
    from skilleval.render.trials_csv import as_csv
    from skilleval.runs.folder import RunFolder
    from skilleval.studies.review import SHEET, SHEET_TITLE, agreement, judged_items, read_sheet

    folder = RunFolder.open(run)
    grades, every = read_sheet(folder), judged_items(folder)
    chosen = [item for n, item in enumerate(every) if n < sample or item.id in grades]
    chosen.sort(key=lambda item: item.id)

    def save() -> None:
        words = {True: "y", False: "n", None: ""}
        rows = [
            [i.id, words[grades.get(i.id)], i.text, i.task, i.reference, i.actions, i.answer]
            for i in chosen
        ]
        # Grades of answers that a later run replaced are kept, should those come back.
        known = {item.id for item in chosen}
        rows += [
            [name, words[grade]]
            for name, grade in grades.items()
            if name not in known and grade is not None
        ]
        header = ["id", "grade", "item", "task", "reference", "actions", "answer"]
        write_whole(folder.path / SHEET, as_csv([[SHEET_TITLE], header, *rows]).encode("utf-8-sig"))

    if any(item.id not in grades for item in chosen):
        save()
    asking = not as_json and sys.stdin.isatty() and sys.stdout.isatty()
    for n, item in enumerate(chosen if asking else (), 1):
        if grades.get(item.id) is None:
            if (reply := _ask(item, f"{n} of {len(chosen)}")) == "q":
                break
            grades[item.id] = {"y": True, "n": False}.get(reply)
            save()
    result = agreement(folder, chosen, grades)
    if as_json:
        print_json(result)
    else:
        _tell(result)


def _ask(item: "Item", place: str) -> str:
    out(f"\n--- {place} ---")
    parts = {"Task": item.task, "Reference": item.reference, "Actions": item.actions}
    for label, text in (parts | {"Answer": item.answer, "Item": item.text}).items():
        if text:
            out(f"{label}: {text}\n")
    while True:
        try:
            reply = input("Does the item hold? y, n, s to skip, q to stop: ").strip().lower()[:1]
        except EOFError:
            return "q"
        if reply in ("y", "n", "s", "q"):
            return reply


def _tell(result: "Agreement") -> None:
    if result.agreement is not None:
        out(f"You and the judge agree on {result.agreement:.0%} of {count(result.graded, 'item')}.")
        out(f"It passed {result.judge_too_lenient} that you failed.")
        out(f"It failed {result.judge_too_strict} that you passed.")
        if result.kappa is None or result.kappa_ci is None:
            out("Kappa is undefined, since every grade is the same.")
        else:
            low, high = result.kappa_ci
            reading = "good" if low >= 0.6 else "poor" if high < 0.6 else "not settled; grade more"
            out(f"Kappa is {result.kappa:.2f} (95% interval {low:.2f} to {high:.2f}): {reading}.")
    if result.ungraded:
        out(f"{count(result.ungraded, 'item')} to grade: fill in {result.sheet}, and rerun.")
