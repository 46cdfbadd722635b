"""Find the sections and files of a skill at which drafted cases are aimed."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from skilleval.analysis.coverage import Coverage
from skilleval.core.errors import InputError, Problem
from skilleval.core.inputs import FILE, Skill
from skilleval.core.text import suggest
from skilleval.runs.folder import RunFolder, project_runs


class Part(Struct, frozen=True):
    """A section with its subsections, or a reference file. It is named as `ablate` names it."""

    name: str
    text: str


class Uncovered(Struct, frozen=True):
    run: str
    parts: list[Part]
    # The run found these parts uncovered, and the skill no longer has them.
    gone: list[str]
    # The run could not tell whether a case depends on these.
    unmeasured: list[str]


class _Gate(Struct, frozen=True):
    coverage: Coverage | None = None


class _Report(Struct, frozen=True):
    """These are the places where `ablate` and `gate` keep their coverage."""

    coverage: Coverage | None = None
    gate: _Gate | None = None


def parts_named(skill: Skill, names: Sequence[str]) -> list[Part]:
    texts = _texts_of(skill)
    wanted = _single_names(names, texts)
    for name in wanted:
        if name not in texts:
            raise InputError(f"--sections: there is no section '{name}'. {suggest(name, texts)}")
    return [Part(name, texts[name]) for name in wanted]


def uncovered_parts(skill: Skill) -> Uncovered:
    """Return what the newest run that measured this skill's coverage found untested."""
    texts = _texts_of(skill)
    for folder in project_runs():
        coverage = _coverage_in(folder, skill)
        if coverage is None:
            continue
        # A report puts the skill's name before the path of each file.
        files = [FILE + path.partition("/")[2] for path in coverage.unread_files]
        names = _single_names([*coverage.uncovered, *files], texts)
        parts = [Part(name, texts[name]) for name in names if name in texts]
        gone = [name for name in names if name not in texts]
        return Uncovered(str(folder.path), parts, gone, coverage.unmeasured)
    message = "No run in this project has measured which of its sections the cases depend on."
    fix = "`skilleval ablate` measures that. Or name the sections yourself, with --sections."
    raise InputError(Problem(message, fix, skill.path))


def _coverage_in(folder: RunFolder, skill: Skill) -> Coverage | None:
    heading = folder.heading()
    if heading is None or heading.skill is None:
        return None
    if heading.question.command not in ("ablate", "gate"):
        return None
    if not _is_run_of(skill, heading.skill.name, Path(heading.skill.path)):
        return None
    report = folder.report(_Report)
    if report is None:
        return None
    return report.gate.coverage if report.gate else report.coverage


def _is_run_of(skill: Skill, name: str, path: Path) -> bool:
    """Tell whether a run was about this skill. Its path is as typed, perhaps in another folder."""
    steps = [step for step in path.parts if step != ".."]
    return name == skill.name and list(Path(skill.path).resolve().parts[-len(steps) :]) == steps


def _texts_of(skill: Skill) -> dict[str, str]:
    texts = {}
    for index, section in enumerate(skill.sections):
        texts[section.name] = "\n\n".join(each.text for each in skill.with_subsections(index))
    for path, text in skill.files.items():
        texts[FILE + path] = text
    return texts


def _single_names(names: Sequence[str], known: dict[str, str]) -> list[str]:
    """Split the names that `ablate` joins with a plus, and keep each name once."""
    single = []
    for name in names:
        single += [name] if name in known else name.split("+")
    return list(dict.fromkeys(name.strip() for name in single if name.strip()))
