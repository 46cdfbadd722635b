"""Gate one skill or many in a call."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from skilleval.analysis.decisions import GateStatus
from skilleval.analysis.gate import Rules
from skilleval.analysis.report import REPORT_FORMAT, Report
from skilleval.core.errors import InputError, Problem
from skilleval.core.settings import Settings
from skilleval.inputs.discover import evals_of, files_in, found_in, is_pack, kind_of, skill_file
from skilleval.inputs.findings import Findings
from skilleval.inputs.skill import load_skill
from skilleval.inputs.sources import Commit
from skilleval.runs.folder import slug
from skilleval.runs.lab import Lab
from skilleval.studies.gate import (
    Change,
    GateOptions,
    gate,
    is_unchanged,
    metric_names,
    read_change,
)
from skilleval.studies.previous import previous_skill
from skilleval.studies.subject import load_subject


@dataclass(frozen=True)
class Overall:
    status: GateStatus


@dataclass(frozen=True)
class Gates:
    format: int
    complete: bool
    gate: Overall
    skills: tuple[Report, ...]
    warnings: tuple[str, ...]


def _stem(path: Path) -> str:
    return path.resolve().parent.name if path.name == "SKILL.md" else path.stem


def _listed(paths: Sequence[Path], against: str) -> tuple[dict[Path, list[Path]], list[str]]:
    """The files that each path stands for, and a warning for each skill that was deleted."""
    listed, warnings = {}, []
    for path in paths:
        listed[path] = files_in(path) if is_pack(path) else [skill_file(path)]
        if is_pack(path) and not skill_file(Path(against)).is_file():
            commit = Commit(against, path)
            # A skill that was gutted until it no longer looks like one must not slip by.
            for file in found_in(path, commit):
                if file not in listed[path] and kind_of(file, commit) == "skill":
                    if file.exists():
                        listed[path].append(file)
                    else:
                        warnings.append(f"The skill {file} was deleted or moved.")
    return listed, warnings


def pair_up(listed: list[tuple[Path, list[Path]]]) -> list[tuple[Path, Path | None]]:
    """A skill takes the next suite that is named, or else its namesake in a folder of suites."""
    paths = [path for path, _ in listed]
    if len(paths) == 2 and not any(map(is_pack, paths)) and kind_of(paths[1]) != "skill":
        return [(paths[0], paths[1])]
    pairs: list[tuple[Path, Path | None]] = []
    waiting: list[Path] = []
    namesakes: dict[str, Path] = {}
    for path, files in listed:
        for file in files:
            if kind_of(file) != "suite":
                waiting.append(file)
            elif is_pack(path) and file.name == "evals.json":
                continue
            elif is_pack(path):
                if namesakes.setdefault(_stem(file), file) != file:
                    message = f"{namesakes[_stem(file)]} has the same name."
                    raise InputError(Problem(message, "Name each skill with its suite.", str(file)))
            elif waiting:
                pairs, waiting = pairs + [(skill, file) for skill in waiting], []
            else:
                fix = "Write each suite after its skills."
                raise InputError(Problem("No skill comes before this suite.", fix, str(file)))
    pairs += [(skill, namesakes.get(_stem(skill)) or evals_of(skill)) for skill in waiting]
    if not pairs:
        raise InputError("These paths hold no skill to gate. Name the skills, then their suites.")
    return pairs


def gate_all(
    paths: Sequence[Path], options: GateOptions, settings: Settings, open_lab: Callable[[], Lab]
) -> Report | Gates:
    """One report for one named skill; the other shape for several, or for a folder of them."""
    if options.pack:
        if len(paths) > 2 or not is_pack(paths[0]):
            raise InputError("--pack takes one folder of skills, and then its suite.")
        subject = load_subject(paths[0], paths[1] if paths[1:] else None, settings)
        return gate(
            read_change(subject, options, settings), options, settings, open_lab, settings.out
        )
    listed, warnings = _listed(paths, options.against)
    pairs = pair_up([(path, listed[path]) for path in paths])
    used = {suite for _, suite in pairs}
    unused = [
        f for files in listed.values() for f in files if f not in used and kind_of(f) == "suite"
    ]
    warnings += [f"No skill was gated on the suite {file}." for file in unused]
    many = len(pairs) > 1 or any(map(is_pack, paths))
    if len(pairs) > 1 and skill_file(Path(options.against)).is_file():
        raise InputError("Several skills are gated against a git ref, not against one skill.")
    # All are read first, so that a typo in the last costs nothing.
    changes = _read_changes(pairs, options, settings, many)
    lab = cache(open_lab)
    if not many:
        return gate(changes[0], options, settings, lab, settings.out)
    reports, names = [], set[str]()
    for n, change in enumerate(changes, 1):
        name = slug(change.skill.name)
        name += f"-{n}" * (name.lower() in names)
        names.add(name.lower())
        out = Path(settings.out, name) if settings.out else None
        reports.append(gate(change, options, settings, lab, out))
    statuses = {report.gate.status for report in reports if report.gate}
    order: tuple[GateStatus, ...] = ("fail", "inconclusive", "pass")
    overall = Overall(next(status for status in order if status in statuses))
    return Gates(
        REPORT_FORMAT, all(r.complete for r in reports), overall, tuple(reports), tuple(warnings)
    )


def _read_changes(
    pairs: list[tuple[Path, Path | None]], options: GateOptions, settings: Settings, many: bool
) -> list[Change]:
    # Among many, an unchanged skill's suite is not read: it may need files or be empty.
    idle = {
        skill: change for skill, _ in pairs if many and (change := _if_unchanged(skill, options))
    }
    subjects = [
        load_subject(skill, suite, settings) if suite and skill not in idle else None
        for skill, suite in pairs
    ]
    everywhere = {name for each in subjects if each for name in metric_names(each.suite)}
    changes = []
    for (path, _), loaded in zip(pairs, subjects, strict=True):
        if (subject := loaded) is None:
            if path not in idle:
                fix = f"Name one after it, or put {_stem(path)}.yaml in a folder of suites."
                raise InputError(Problem("This skill has no suite.", fix, str(path)))
            changes.append(idle[path])
            continue
        # A floor holds for the suites that have its metric.
        ours, floors = metric_names(subject.suite), []
        for text in options.floors:
            name = text.partition("=")[0].strip()
            if name in ours or not (idle or name in everywhere):
                floors.append(text)
            elif name not in everywhere:
                # It may be a typo, or belong to a suite that was not read.
                note = f"No changed skill's suite has the metric of --floor {text}."
                subject = replace(subject, warnings=(*subject.warnings, note))
        changes.append(read_change(subject, replace(options, floors=floors), settings))
    return changes


def _if_unchanged(path: Path, options: GateOptions) -> Change | None:
    skill = load_skill(Findings(path))
    previous = previous_skill(Commit(options.against, path), options.against, skill)
    return (
        Change(skill, previous, Rules(options.against), None)
        if is_unchanged(skill, previous)
        else None
    )
