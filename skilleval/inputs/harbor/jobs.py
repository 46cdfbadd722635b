"""Find the trials under some folders, and take each attempt at a task once."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from msgspec import Struct

from skilleval.core.errors import InputError, Notice, Problem
from skilleval.core.records import replace
from skilleval.core.text import count, listing
from skilleval.inputs.findings import Findings
from skilleval.inputs.harbor.results import RESULT, Record, Result, read_result

# `harbor job download --include-retries` keeps the attempts that were replaced in this folder.
_RETRIES = "_retries"
# The first plays a task's own solution, and the second does nothing.
_NOT_AGENTS = ("oracle", "nop")


class Source(Struct, frozen=True):
    """A folder that the user gave, and the arm that they named for it."""

    path: Path
    arm: str | None = None

    @classmethod
    def parse(cls, argument: str | Path) -> "Source":
        """Read `FOLDER` or `ARM=FOLDER`. A path that exists is never taken apart."""
        arm, _, folder = str(argument).partition("=")
        if arm and folder and not Path(argument).exists():
            return cls(Path(folder), arm)
        return cls(Path(argument))


@dataclass
class Jobs:
    results: list[Result] = field(default_factory=list)
    # This has the arm of each job for which the user named one.
    named: dict[Path, str] = field(default_factory=dict)
    # This has, for each job, how many of the trials that it planned have no folder.
    missing: Counter[Path] = field(default_factory=Counter)
    warnings: list[Notice] = field(default_factory=list)

    def warn(self, text: str) -> None:
        self.warnings.append(Notice("harbor_left_out", text))


def shown(path: Path) -> str:
    """Write a path from the working folder, if it lies there."""
    here = Path.cwd()
    return str(path.relative_to(here) if path.is_relative_to(here) else path)


def read_jobs(sources: Sequence[Source], findings: Findings) -> Jobs:
    jobs = Jobs()
    for source in sources:
        results = list(_search(_folder_of(source), findings, jobs, set()))
        if not results:
            message = "This is not a run folder, and it holds no trials of Harbor's."
            fix = f"A Harbor job has a folder for each trial, with a {RESULT} in it."
            raise InputError(Problem(message, fix, str(source.path)))
        jobs.results += results
        for result in results:
            if source.arm and jobs.named.setdefault(result.job, source.arm) != source.arm:
                message = "This job is given for two arms."
                raise InputError(Problem(message, "Give it once.", shown(result.job)))
    # The folders that were given may overlap.
    jobs.results = list({result.folder: result for result in jobs.results}.values())
    jobs.warnings = list(dict.fromkeys(jobs.warnings))
    for job, found in Counter(result.job for result in jobs.results).items():
        _check_totals(job, found, findings, jobs)
    _leave_out_checks_of_tasks(jobs)
    jobs.results = _with_full_task_names(jobs.results)
    return jobs


def _folder_of(source: Source) -> Path:
    path = source.path
    if path.name == RESULT and path.is_file():
        path = path.parent
    if not path.is_dir():
        message = "This is not a folder." if path.exists() else "No such folder."
        fix = "Give one table, or else one or more folders of Harbor jobs."
        raise InputError(Problem(message, fix, str(path)))
    # Links are not resolved, since a link's name may be that of an arm.
    return Path(os.path.normpath(path.absolute()))


def _search(folder: Path, findings: Findings, jobs: Jobs, above: set[Path]) -> Iterator[Result]:
    """Yield the trials in a folder. What an agent left inside a trial's folder is never read."""
    real = folder.resolve()
    if real in above:
        return
    if folder.name == _RETRIES:
        jobs.warn(f"The attempts in {shown(folder)} were left out, since retries replaced them.")
        return
    try:
        result = read_result(folder, findings)
        inside = [] if result else sorted(path for path in folder.iterdir() if path.is_dir())
    except OSError as error:
        raise findings.about(folder).fatal(None, f"It cannot be read: {error}.") from None
    if result:
        yield result
        return
    found: list[Result] = []
    for path in inside:
        # A regraded job keeps copies of its sources in a hidden folder.
        if not path.name.startswith("."):
            found += _search(path, findings, jobs, above | {real})
    if not found and Record.read(folder / RESULT, findings).get("n_total_trials"):
        jobs.warn(f"The job {shown(folder)} was left out, since it has totals and no trials.")
    yield from found


def _check_totals(job: Path, found: int, findings: Findings, jobs: Jobs) -> None:
    """Note where Harbor's totals for a job count more trials than were found."""
    totals = Record.read(job / RESULT, findings)
    planned = round(totals.amount("n_total_trials") or 0)
    if planned > found:
        jobs.missing[job] = planned - found


def _leave_out_checks_of_tasks(jobs: Jobs) -> None:
    agents = [result.setup["agent"] for result in jobs.results]
    checks = [agent for agent in agents if agent in _NOT_AGENTS]
    if checks and len(checks) < len(agents):
        jobs.results = [each for each in jobs.results if each.setup["agent"] not in _NOT_AGENTS]
        jobs.warn(
            f"Left out: {count(len(checks), 'trial')} by {listing(sorted(set(checks)))}, which "
            "Harbor runs to check a task."
        )


def _with_full_task_names(results: list[Result]) -> list[Result]:
    """Give an unfinished trial its task's name, since its config has only the task's folder."""
    names = {result.task_folder: result.task for result in results if result.is_finished}
    return [
        result
        if result.is_finished or not result.task_folder
        else replace(result, task=names.get(result.task_folder, result.task))
        for result in results
    ]
