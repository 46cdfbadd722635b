"""Measure the judge against a person who grades a blind sample of the same answers."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from msgspec import Struct

from skilleval.analysis.report import REPORT_FORMAT
from skilleval.core.errors import InputError
from skilleval.core.inputs import Case
from skilleval.core.trials import Evidence
from skilleval.core.values import as_text, digest
from skilleval.inputs.findings import Findings
from skilleval.inputs.table_file import read_table
from skilleval.render.transcript import history_texts, words_text
from skilleval.runs.folder import RunFolder
from skilleval.stats.shares import kappa

SHEET = "review.csv"
SHEET_TITLE = "skilleval review, format 1. In the grade column, write y if the item holds, else n."
# A rubric's level 3 of 4 counts as met.
_MET = 0.75
_YES = ("y", "yes", "1", "true", "pass")
_NO = ("n", "no", "0", "false", "fail")


class Item(Struct, frozen=True):
    """One statement about one answer. The person sees neither `by_judge` nor the arm."""

    id: str
    task: str
    reference: str
    actions: str
    answer: str
    text: str
    by_judge: bool


class Agreement(Struct, frozen=True):
    format: int
    sheet: str
    graded: int
    ungraded: int
    agreement: float | None
    kappa: float | None
    kappa_ci: tuple[float, float] | None
    # These count how often the judge passed what the person failed, and the reverse.
    judge_too_lenient: int
    judge_too_strict: int


def judged_items(folder: RunFolder) -> list[Item]:
    """Return what the judge graded, in an order whose every start is a fair sample.

    However few of the items are taken, they are spread over strata, arms and answers.
    """
    cases = {case.id: case for case in folder.manifest().suite.cases}
    # Sorting by a hash shuffles the trials, in the same way every time.
    trials = sorted(folder.trials(), key=lambda trial: digest(trial.case, trial.arm, trial.repeat))
    # Each stratum and arm has a group of items, each with its rank among those of its answer.
    groups: dict[tuple[str, str], list[tuple[int, Item]]] = defaultdict(list)
    seen = set()
    for trial in trials:
        evidence = folder.evidence(trial)
        if evidence is None:
            continue
        case = cases[trial.case]
        for rank, item in enumerate(_items_of(case, evidence)):
            if item.id not in seen:
                seen.add(item.id)
                groups[case.stratum, trial.arm].append((rank, item))
    if not seen:
        raise InputError("No judge graded anything in this run, so there is nothing to review.")
    return _interleaved(groups.values())


def _items_of(case: Case, evidence: Evidence) -> list[Item]:
    transcript = evidence.transcript
    reference = as_text(case.expected or "")
    actions = as_text(transcript.actions or "")
    # A person must see all that the judge saw.
    task = "\n".join([*history_texts(case), case.input])
    answer = words_text(transcript) if transcript.turns else transcript.answer
    shown = (task, reference, actions, answer)
    items = []
    for score in evidence.scores.values():
        for grade in score.grades:
            if grade.judged:
                # The letter keeps a spreadsheet from reading an id as a number.
                item_id = "r" + digest(shown, grade.text)[:10]
                items.append(Item(item_id, *shown, grade.text, by_judge=grade.value >= _MET))
    return sorted(items, key=lambda item: item.id)


def _interleaved(groups: Iterable[list[tuple[int, Item]]]) -> list[Item]:
    """Spread each group's items evenly over one list, with every answer's first item early."""
    items = []
    positions = {}
    for group in groups:
        ranks = {item.id: rank for rank, item in group}
        in_order = sorted((item for _, item in group), key=lambda item: (ranks[item.id], item.id))
        for index, item in enumerate(in_order):
            positions[item.id] = (index + 0.5) / len(group)
        items += in_order
    return sorted(items, key=lambda item: (positions[item.id], item.id))


def read_sheet(folder: RunFolder) -> dict[str, bool | None]:
    """Return the person's grade for each item in the sheet, or None where there is none yet."""
    path = folder.path / SHEET
    if not path.exists():
        return {}
    findings = Findings(path)
    grades: dict[str, bool | None] = {}
    for row in read_table(findings, ["id", "grade"]):
        word = row["grade"].strip().lower()
        if word and word not in _YES + _NO:
            findings.error(row.line, f"The grade '{word}' is not understood.", "Write y or n.")
        grades[row["id"].strip()] = (word in _YES) if word else None
    findings.raise_errors()
    return grades


def agreement(folder: RunFolder, items: list[Item], grades: Mapping[str, bool | None]) -> Agreement:
    pairs = []
    for item in items:
        by_person = grades.get(item.id)
        if by_person is not None:
            pairs.append((by_person, item.by_judge))
    agreed = sum(by_person == by_judge for by_person, by_judge in pairs)
    value = None
    interval = None
    if found := kappa(pairs):
        value, low, high = found
        interval = (low, high)
    return Agreement(
        format=REPORT_FORMAT,
        sheet=str(folder.path / SHEET),
        graded=len(pairs),
        ungraded=len(items) - len(pairs),
        agreement=agreed / len(pairs) if pairs else None,
        kappa=value,
        kappa_ci=interval,
        judge_too_lenient=pairs.count((False, True)),
        judge_too_strict=pairs.count((True, False)),
    )
