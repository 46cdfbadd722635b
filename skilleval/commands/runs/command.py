"""List a project's runs, or the history of one skill."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import cast

from msgspec import Struct

from skilleval.analysis.report import REPORT_FORMAT
from skilleval.commands.compare.recording import record_saved_runs
from skilleval.commands.compare.result import CompareReport
from skilleval.commands.runs.result import ListedRun, RunList, Series
from skilleval.core.errors import InputError
from skilleval.core.json_types import RunsResult
from skilleval.core.records import replace
from skilleval.core.text import suggest
from skilleval.core.trials import SKILL_ARM
from skilleval.experiment.entry import entry
from skilleval.experiment.results import as_json
from skilleval.experiment.skill_history import Entry, entries_of, recorded_skills
from skilleval.inputs.discover import is_pack, near_cwd, skill_file
from skilleval.runs.folder import RunFolder, project_runs
from skilleval.runs.index import candidate_folders, project_of

# Run folders store some questions under names that are not those of their commands.
_COMMANDS = {"aa": "compare --aa", "company": "compare --with", "changes": "ablate --against"}


class _Decision(Struct, frozen=True):
    status: str


class _StoredReport(CompareReport, frozen=True, kw_only=True):
    """The report of any command, with what a list shows of a comparison and of a gate."""

    gate: _Decision | None = None


@entry
def runs(skill: str | Path | None = None) -> RunsResult:
    """List the runs of this project, newest first. With a skill's name or path, list its own."""
    if skill is None:
        listed = tuple(map(_listed, project_runs()))
        return cast(RunsResult, as_json(RunList(REPORT_FORMAT, "runs", None, listed)))
    folders = list(_with_skills())
    paths = _skills_meant(str(skill), folders)
    entries = []
    for path in paths:
        record_saved_runs(path)
        entries += entries_of(path)
    own = [_listed(folder) for folder, _, path in folders if path in paths]
    history = _series(entries)
    # A run in the history may have lost its folder, or be a stage of another run.
    known = {each.run for each in own}
    own += [each for each in map(_from_history, entries) if each.run not in known]
    own.sort(key=lambda each: each.started, reverse=True)
    result = RunList(REPORT_FORMAT, "runs", str(skill), tuple(own), history)
    return cast(RunsResult, as_json(result))


def _listed(folder: RunFolder) -> ListedRun:
    heading = folder.heading()
    if heading is None:
        return ListedRun(str(folder.path), folder.started(), "damaged")
    command = heading.question.command
    listed = ListedRun(
        run=str(folder.path),
        started=heading.started,
        status="unfinished",
        command=_COMMANDS.get(command, command),
        skill=heading.skill.name if heading.skill else None,
        suite=heading.suite.name,
    )
    try:
        report = folder.report(_StoredReport)
    except InputError:
        return replace(listed, status="damaged")
    return listed if report is None else _with_result(listed, report)


def _with_result(listed: ListedRun, report: _StoredReport) -> ListedRun:
    listed = replace(listed, model=report.controls.model if report.controls else None)
    if report.versus:
        listed = replace(listed, command="compare --versus")
    if not report.complete:
        return replace(listed, status="incomplete")
    listed = replace(listed, status="complete", gate=report.gate.status if report.gate else None)
    if SKILL_ARM in report.arms and report.command != "trigger":
        listed = replace(listed, score=report.arms[SKILL_ARM].score)
    if report.headline and report.headline[0].arm == SKILL_ARM:
        main = report.headline[0]
        listed = replace(listed, verdict=main.verdict, these_cases=main.these_cases)
    return listed


def _with_skills() -> Iterator[tuple[RunFolder, str, Path]]:
    """Yield each of the project's runs that has a skill, with that skill's name and full path."""
    started_in = candidate_folders()
    for folder in project_runs():
        heading = folder.heading()
        if heading and heading.skill and heading.skill.path:
            start = started_in.get(folder.path.resolve(), Path.cwd())
            yield folder, heading.skill.name, (start / heading.skill.path).resolve()


def _skills_meant(given: str, folders: Sequence[tuple[RunFolder, str, Path]]) -> list[Path]:
    """Return the skill at this path, or else this project's skills of this name."""
    path = Path(given)
    at_path = (path if is_pack(path) else skill_file(path)).resolve()
    if entries_of(at_path) or any(each == at_path for _, _, each in folders):
        return [at_path]
    project = project_of(Path.cwd())
    by_name: dict[str, set[Path]] = defaultdict(set)
    for _, name, each in folders:
        by_name[name].add(each)
    for newest in recorded_skills():
        if Path(newest.skill_path).is_relative_to(project):
            by_name[newest.skill].add(Path(newest.skill_path))
    # A skill that was never run must not be given the history of its namesake.
    if at_path.is_file() or (path.exists() and given not in by_name):
        return [at_path]
    if given not in by_name:
        fix = suggest(given, sorted(by_name)) if by_name else "`skilleval compare` makes one."
        raise InputError(
            f"This project has no run of a skill with the name or path '{given}'. {fix}"
        )
    return sorted(by_name[given])


def _from_history(recorded: Entry) -> ListedRun:
    return ListedRun(
        run=recorded.run(),
        started=recorded.folder_started,
        status="complete",
        command="compare",
        skill=recorded.skill,
        suite=recorded.suite,
        model=recorded.model,
        score=recorded.point.score,
    )


def _series(entries: Sequence[Entry]) -> tuple[Series, ...]:
    """Group the runs by skill, suite and model, with the group that ran last at the top."""
    groups: dict[tuple[str, ...], list[Entry]] = defaultdict(list)
    for each in entries:
        groups[(each.skill_path, *each.series)].append(each)
    found = []
    for group in sorted(groups.values(), key=lambda group: -group[-1].folder_started):
        newest = group[-1]
        series = Series(
            skill=newest.skill,
            skill_path=str(near_cwd(Path(newest.skill_path))),
            suite=newest.suite,
            suite_path=str(near_cwd(Path(newest.suite_path))),
            model=newest.model,
            points=tuple(each.point for each in group),
            folders=tuple(each.run() for each in group),
        )
        found.append(series)
    return tuple(found)
