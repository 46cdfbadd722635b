"""Remove what can go, step by step, and write the skill only if it holds as a whole."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from skilleval.analysis.decisions import Trim
from skilleval.analysis.report import Report
from skilleval.analysis.scores import Scores
from skilleval.analysis.sections import tokens_saved, worse_parts
from skilleval.core.errors import InputError, Problem
from skilleval.core.files import write_whole
from skilleval.core.inputs import Skill
from skilleval.core.manifest import Question
from skilleval.core.text import listing, points
from skilleval.core.values import digest
from skilleval.inputs.findings import Findings
from skilleval.inputs.revise import write_folder
from skilleval.inputs.rewrite import source_without
from skilleval.inputs.skill import load_skill
from skilleval.runs.lab import Lab
from skilleval.runs.runner import Run
from skilleval.studies.arms import skill_arm
from skilleval.studies.parts import Parts
from skilleval.studies.study import on_fresh_seeds, run_stage
from skilleval.studies.subject import Subject

_TRIMMED = "trimmed"


def _file_at(target: Path, skill: Skill) -> Path:
    return target / "SKILL.md" if skill.layout == "markdown" and target.suffix != ".md" else target


def check_target(target: Path, skill: Skill) -> None:
    """Before any spend. Only an earlier trim of the same skill may be replaced."""
    file, original = _file_at(target, skill), Path(skill.path).resolve()
    fix = "Name a new file for --trim."
    if skill.layout != "markdown" and target.suffix.lower() == ".md":
        raise InputError(Problem("The skill is YAML, and is written as YAML.", fix, str(target)))
    inside = skill.file_hashes and file.resolve().is_relative_to(original.parent)
    if file.resolve() == original or inside:
        raise InputError(Problem("The original is never changed.", fix, str(target)))
    if not next(folder for folder in file.absolute().parents if folder.exists()).is_dir():
        raise InputError(Problem("A file stands where this path needs a folder.", fix, str(target)))
    if not target.exists() or (target.is_dir() and file != target and not any(target.iterdir())):
        return
    with suppress(InputError):
        there = load_skill(Findings(file))
        texts = {section.text for section in skill.sections}
        if there.name == skill.name and all(section.text in texts for section in there.sections):
            return
    raise InputError(Problem("This exists, and is no trim of this skill.", fix, str(target)))


def _objection(report: Report, scores: Scores, question: Question) -> str | None:
    """Why the trimmed skill may not stand in for the full one."""
    row = report.headline[0]
    if row.verdict == "worse":
        return "it is significantly worse"
    if parts := worse_parts(report, scores, question, _TRIMMED):
        return f"it falls short in {listing(parts)}"
    if row.ci_filled[0] < -report.margin:
        return f"a drop of {points(row.ci_filled[0], sign=False)} points is not ruled out"
    return None


def trim(
    lab: Lab, subject: Subject, run: Run, report: Report, parts: Parts, target: Path
) -> Trim | None:
    """None if a stage was stopped, in which case `run` is too."""
    skill, full = subject.skill, run.manifest.arms[0]

    def against_full(stage: str, dropped: set[str], fresh: bool) -> tuple[Report, str | None]:
        arms = [full, skill_arm(_TRIMMED, skill, subject.suite, lab.settings, dropped)]
        question = replace(run.manifest.question, command="trim", pairs=((_TRIMMED, "skill"),))
        manifest = replace(run.manifest, question=question, arms=tuple(arms))
        if fresh:
            manifest = on_fresh_seeds(manifest, f"trim:{digest(arms)}")
        result, trials = run_stage(lab, subject, run, manifest, stage)
        scores = Scores(subject.suite.cases, trials)
        return result, result.stopped or _objection(result, scores, question)

    safe = [
        s for s in report.sections if s.verdict in ("harmful", "removable") and not s.matters_for
    ]
    safe.sort(key=lambda section: (section.verdict != "harmful", -section.tokens))
    removed, kept, dropped = list[str](), list[str](), set[str]()
    for step, section in enumerate(safe, 1):
        more = dropped | set(parts[section.name])
        if all(each.name in more for each in skill.sections):
            kept.append(section.name)  # A skill needs some text.
            continue
        # Each step is held to the full skill, so that small losses cannot add up.
        _, objection = against_full(f"trim-{step}", more, fresh=False)
        if run.stopped:
            return None
        if objection:
            kept.append(section.name)
        else:
            removed, dropped = [*removed, section.name], more
    if not removed:
        return Trim((), tuple(kept), False, "no section was shown to be safe to remove")

    # The removals were chosen for looking good on the first seeds, so those cannot vouch for them.
    result, objection = against_full("trim-final", dropped, fresh=True)
    if run.stopped:
        return None
    row, arms = (
        result.headline[0],
        [full, skill_arm(_TRIMMED, skill, subject.suite, lab.settings, dropped)],
    )
    if objection is None:
        _write(skill, dropped, target)
    return Trim(
        removed=tuple(removed),
        kept=tuple(kept),
        holds=objection is None,
        reason=f"on fresh seeds, {objection or 'it held against the full skill'}",
        file=None if objection else str(target),
        tokens_saved=tokens_saved(result, arms, _TRIMMED),
        delta=row.delta,
        ci=row.ci,
    )


def _write(skill: Skill, dropped: set[str], target: Path) -> None:
    source = source_without(skill, dropped)
    if _file_at(target, skill) == target:
        write_whole(target, source.encode())
    else:
        write_folder(skill, source, target, dropped)
