"""What changed between two runs, and what did that do to the score? It calls no model."""

import difflib
from collections.abc import Iterator
from pathlib import Path
from typing import cast

from msgspec import Struct

from skilleval.analysis.analyse import scores_of, summary
from skilleval.analysis.difference import AFTER, BEFORE, difference, with_difference
from skilleval.analysis.measurement import Parts
from skilleval.analysis.report import REPORT_FORMAT, Report
from skilleval.commands.diff.result import DiffedRun, DiffReport, PartDiff
from skilleval.core.errors import Notice
from skilleval.core.json_types import DiffResult
from skilleval.core.manifest import Manifest
from skilleval.core.records import replace
from skilleval.core.trials import SKILL_ARM, Trial
from skilleval.experiment.entry import entry
from skilleval.experiment.measuring import measure, texts_of
from skilleval.experiment.results import as_json
from skilleval.runs.folder import RunFolder

_LINES_OF_CONTEXT = 1


class _SavedRun(Struct, frozen=True):
    label: str
    folder: RunFolder
    manifest: Manifest
    trials: list[Trial]
    # This is a summary of the trials as they lie in the folder.
    report: Report


@entry
def diff(run_a: str | Path, run_b: str | Path) -> DiffResult:
    """Compare the skill of run B with that of run A, on the cases that they share.

    Where that cannot be done fairly, `comparisons` is empty, and `reasons` says why.
    """
    a = _read(BEFORE, run_a)
    b = _read(AFTER, run_b)
    found = difference(
        measure(a.manifest, a.trials),
        measure(b.manifest, b.trials),
        b.manifest.question,
        reasons=[*_unfit(a), *_unfit(b)],
    )
    if found.comparable:
        found = replace(found, caveats=(*found.caveats, *_caveats(a, b)))
    warnings = [Notice("not_comparable", reason) for reason in found.reasons]
    warnings += [Notice("caveat", caveat) for caveat in found.caveats]
    report = with_difference(
        found,
        DiffReport,
        format=REPORT_FORMAT,
        command="diff",
        a=_described(a),
        b=_described(b),
        margin=b.manifest.question.margin,
        skill_diff=tuple(_skill_diff(a.manifest, b.manifest, found.skill_changes)),
        warnings=tuple(warnings),
    )
    return cast(DiffResult, as_json(report))


def _read(label: str, run: str | Path) -> _SavedRun:
    folder = RunFolder.open(Path(run))
    manifest = folder.manifest()
    trials = list(folder.trials())
    report = summary(manifest, trials, scores_of(manifest, trials), str(folder.path))
    return _SavedRun(label, folder, manifest, trials, report)


def _unfit(run: _SavedRun) -> Iterator[str]:
    """Say why a run can be compared with no other."""
    command = run.manifest.question.command
    if run.report.stopped:
        yield f"Run {run.label} is incomplete: {run.report.stopped}"
    elif command == "trigger":
        yield f"Run {run.label} measured when the skill is loaded, and not its answers."
    elif not any(trial.arm == SKILL_ARM for trial in run.trials):
        text = f"Run {run.label} ({command}) has no trials of its own in an arm named skill."
        if any(run.folder.stage("").glob("*")):
            text += f" Name one of its stages, in {run.folder.stage('')}."
        yield text
    elif run.manifest.parameters is None:
        yield f"Run {run.label} came from a table, which tells neither its settings nor its cases."
    elif _has_lost_trials(run):
        yield f"Run {run.label} is damaged: its folder lacks some of the trials that it made."


def _has_lost_trials(run: _SavedRun) -> bool:
    stored = run.folder.report(Report)
    if stored is None or SKILL_ARM not in stored.arms:
        return False
    return run.report.arms[SKILL_ARM].trials < stored.arms[SKILL_ARM].trials


def _caveats(a: _SavedRun, b: _SavedRun) -> Iterator[str]:
    if a.report.skill and b.report.skill and a.report.skill.name != b.report.skill.name:
        yield f"The runs are of two skills, {a.report.skill.name} and {b.report.skill.name}."
    if b.manifest.started < a.manifest.started:
        yield "Run B is older than run A, and the change is told from A to B."
    proof = b.report.judge_proof
    if proof and proof.is_too_lenient:
        yield str(proof.warning())


def _described(run: _SavedRun) -> DiffedRun:
    report = run.report
    arm = report.arms.get(SKILL_ARM)
    return DiffedRun(
        run=str(run.folder.path),
        command=report.command,
        started=run.manifest.started,
        skill=report.skill,
        suite=report.suite,
        model=report.controls.model if report.controls else None,
        score=arm.score if arm and report.complete else None,
    )


def _skill_diff(a: Manifest, b: Manifest, changes: Parts) -> Iterator[PartDiff]:
    before = texts_of(a.skill) if a.skill else {}
    after = texts_of(b.skill) if b.skill else {}
    for part in changes.names:
        old = before.get(part, "").splitlines()
        new = after.get(part, "").splitlines()
        # The first three lines name the two files and the first place.
        lines = list(difflib.unified_diff(old, new, n=_LINES_OF_CONTEXT, lineterm=""))[3:]
        yield PartDiff(part, tuple(" ..." if line.startswith("@@") else line for line in lines))
