"""Remove what can go, step by step, and write the skill only if it holds as a whole."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from skilleval.analysis.harms import worse_parts
from skilleval.commands.ablate.parts import Parts
from skilleval.commands.ablate.result import SectionResult, Trim
from skilleval.commands.ablate.verdicts import tokens_saved
from skilleval.core.errors import InputError, Problem
from skilleval.core.files import write_whole
from skilleval.core.inputs import Skill
from skilleval.core.manifest import Manifest
from skilleval.core.text import listing, points
from skilleval.core.values import digest
from skilleval.experiment.arms import skill_arm
from skilleval.experiment.design import on_fresh_seeds
from skilleval.experiment.stages import Experiment, Stage
from skilleval.inputs.findings import Findings
from skilleval.inputs.revise import write_folder
from skilleval.inputs.rewrite import source_without
from skilleval.inputs.skill import load_skill

_TRIMMED = "trimmed"


def _file_at(target: Path, skill: Skill) -> Path:
    return target / "SKILL.md" if skill.layout == "markdown" and target.suffix != ".md" else target


def check_target(target: Path, skill: Skill) -> None:
    """Check the target before any spend. Only an earlier trim of the same skill may be replaced."""
    file = _file_at(target, skill)
    original = Path(skill.path).resolve()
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


def _objection(stage: Stage) -> str | None:
    """Say why the trimmed skill may not stand in for the full one, if it may not."""
    report = stage.report
    row = report.headline[0]
    if row.verdict == "worse":
        return "it is significantly worse"
    if parts := worse_parts(report, stage.scores, stage.manifest.question, _TRIMMED):
        return f"it falls short in {listing(parts)}"
    if row.ci_filled[0] < -report.margin:
        return f"a drop of {points(row.ci_filled[0], sign=False)} points is not ruled out"
    return None


def trim(
    experiment: Experiment, sections: Sequence[SectionResult], parts: Parts, target: Path
) -> Trim:
    """Remove the sections that looked safe, one after another, and confirm the whole."""
    proof = experiment.manifest.judge_proof
    if proof and proof.is_too_lenient:
        return Trim((), (), False, "the judge is too lenient to show that a removal is safe")
    skill = experiment.subject.skill
    safe = [s for s in sections if s.verdict in ("harmful", "removable") and not s.matters_for]
    safe.sort(key=lambda section: (section.verdict != "harmful", -section.tokens))
    removed = []
    kept = []
    dropped: set[str] = set()
    for step, section in enumerate(safe, 1):
        more = dropped | set(parts[section.name])
        if all(each.name in more for each in skill.sections):
            kept.append(section.name)  # A skill needs some text.
            continue
        # Each step is held to the full skill, so that small losses cannot add up.
        if _objection(experiment.stage(f"trim-{step}", _against_full(experiment, more))):
            kept.append(section.name)
        else:
            removed.append(section.name)
            dropped = more
    if not removed:
        return Trim((), tuple(kept), False, "no section was shown to be safe to remove")
    # The removals were chosen for looking good on the first seeds, so those cannot vouch for them.
    manifest = _against_full(experiment, dropped)
    final = experiment.stage(
        "trim-final", on_fresh_seeds(manifest, f"trim:{digest(manifest.arms)}")
    )
    objection = _objection(final)
    if objection is None:
        _write(skill, dropped, target)
    row = final.report.headline[0]
    return Trim(
        removed=tuple(removed),
        kept=tuple(kept),
        holds=objection is None,
        reason=f"on fresh seeds, {objection or 'it held against the full skill'}",
        file=None if objection else str(target),
        tokens_saved=tokens_saved(final.report, manifest.arms, _TRIMMED),
        delta=row.delta,
        ci=row.ci,
    )


def _against_full(experiment: Experiment, dropped: set[str]) -> Manifest:
    """Design a run of the full skill against the skill less these sections."""
    manifest = experiment.manifest
    subject = experiment.subject
    trimmed = skill_arm(
        _TRIMMED, subject.skill, subject.suite, experiment.context.settings, dropped
    )
    question = replace(manifest.question, command="trim", pairs=((_TRIMMED, "skill"),))
    return replace(manifest, question=question, arms=(manifest.arms[0], trimmed))


def _write(skill: Skill, dropped: set[str], target: Path) -> None:
    source = source_without(skill, dropped)
    if _file_at(target, skill) == target:
        write_whole(target, source.encode())
    else:
        write_folder(skill, source, target, dropped)
