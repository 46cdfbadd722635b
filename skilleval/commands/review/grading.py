"""A person grades a blind sample, to measure the judge."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from skilleval.analysis.report import REPORT_FORMAT
from skilleval.core.errors import InputError
from skilleval.core.values import as_text, digest
from skilleval.inputs.findings import Findings
from skilleval.inputs.table_file import read_table
from skilleval.runs.folder import RunFolder
from skilleval.stats.shares import kappa

SHEET = "review.csv"
SHEET_TITLE = "skilleval review, format 1. In the grade column, write y if the item holds, else n."
# A rubric's level 3 of 4 counts as met.
_MET = 0.75
_GRADES = dict.fromkeys(("y", "yes", "1", "true", "pass"), True) | dict.fromkeys(
    ("n", "no", "0", "false", "fail"), False
)


@dataclass(frozen=True)
class Item:
    """Only `by_judge` is kept from the person. No arm is named."""

    id: str
    task: str
    reference: str
    actions: str
    answer: str
    text: str
    by_judge: bool


@dataclass(frozen=True)
class Agreement:
    format: int
    sheet: str
    graded: int
    ungraded: int
    agreement: float | None
    kappa: float | None
    kappa_ci: tuple[float, float] | None
    # How often the judge passed what the person failed, and the reverse.
    judge_too_lenient: int
    judge_too_strict: int


def judged_items(folder: RunFolder) -> list[Item]:
    """In an order whose every prefix is spread over strata and arms, and over answers."""
    cases = {case.id: case for case in folder.manifest().suite.cases}
    cells: dict[tuple[str, str], list[tuple[int, Item]]] = defaultdict(list)
    seen = set()
    for trial in sorted(
        folder.trials(), key=lambda trial: digest(trial.case, trial.arm, trial.repeat)
    ):
        if not (evidence := folder.evidence(trial)):
            continue
        case, transcript = cases[trial.case], evidence.transcript
        shown = (
            case.input,
            as_text(case.expected or ""),
            as_text(transcript.actions or ""),
            transcript.answer,
        )
        grades = [
            grade for score in evidence.scores.values() for grade in score.grades if grade.judged
        ]
        # The letter keeps a spreadsheet from reading an id as a number.
        items = [
            Item("r" + digest(shown, g.text)[:10], *shown, g.text, g.value >= _MET) for g in grades
        ]
        for rank, item in enumerate(sorted(items, key=lambda item: item.id)):
            if item.id not in seen:
                seen.add(item.id)
                cells[case.stratum, trial.arm].append((rank, item))
    if not seen:
        raise InputError("No judge graded anything in this run, so there is nothing to review.")
    places = [
        ((n + 0.5) / len(cell), item.id, item)
        for cell in cells.values()
        for n, (_, item) in enumerate(sorted(cell, key=lambda each: (each[0], each[1].id)))
    ]
    return [item for *_, item in sorted(places, key=lambda place: place[:2])]


def read_sheet(folder: RunFolder) -> dict[str, bool | None]:
    findings, grades = Findings(folder.path / SHEET), dict[str, bool | None]()
    for row in read_table(findings, ["id", "grade"]) if findings.path.exists() else ():
        word = row["grade"].strip().lower()
        if word and word not in _GRADES:
            findings.error(row.line, f"The grade '{word}' is not understood.", "Write y or n.")
        grades[row["id"].strip()] = _GRADES.get(word)
    findings.raise_errors()
    return grades


def agreement(folder: RunFolder, items: list[Item], grades: Mapping[str, bool | None]) -> Agreement:
    pairs = [
        (bool(grades[item.id]), item.by_judge) for item in items if grades.get(item.id) is not None
    ]
    found = kappa(pairs)
    return Agreement(
        format=REPORT_FORMAT,
        sheet=str(folder.path / SHEET),
        graded=len(pairs),
        ungraded=len(items) - len(pairs),
        agreement=sum(a == b for a, b in pairs) / len(pairs) if pairs else None,
        kappa=found[0] if found else None,
        kappa_ci=found[1:] if found else None,
        judge_too_lenient=pairs.count((False, True)),
        judge_too_strict=pairs.count((True, False)),
    )
