"""Check the place where a trimmed skill is to go, and write it there."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from skilleval.core.errors import InputError, Problem
from skilleval.core.files import write_whole
from skilleval.core.inputs import Skill
from skilleval.inputs.findings import Findings
from skilleval.inputs.revise import write_folder
from skilleval.inputs.rewrite import source_without
from skilleval.inputs.skill import load_skill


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


def write_without(skill: Skill, dropped: Collection[str], target: Path) -> None:
    source = source_without(skill, dropped)
    if _file_at(target, skill) == target:
        write_whole(target, source.encode())
    else:
        write_folder(skill, source, target, dropped)
