"""Find skills and suites in folders, and tell the two apart."""

import re
from pathlib import Path
from typing import Literal

from skilleval.core.errors import InputError, Problem
from skilleval.inputs.findings import Findings
from skilleval.inputs.sources import Disk
from skilleval.inputs.table_file import TABLE_SUFFIXES
from skilleval.inputs.text_file import read_text

Kind = Literal["skill", "suite", "matrix"]

_KEY = r"""^(?:\s*[{,])?\s{0,4}["']?(?:%s)["']?\s*:"""
_SUITE_KEY = re.compile(_KEY % "cases|metrics|evals", re.MULTILINE)
_NAMES = re.compile(r"\b(skills?|extractors)[\"']?\s*:")
_SKILL_KEY = re.compile(_KEY % "sections|instructions|executor", re.MULTILINE)


def found_in(folder: Path, source: Disk) -> list[Path]:
    """The skills and suites in a tree. A YAML file within a skill's folder is that skill's own."""
    files = [
        file
        for file in source.files(folder)
        if not any(part.startswith(".") for part in file.relative_to(folder).parts)
    ]
    homes = {file.parent for file in files if file.name == "SKILL.md"}
    return [
        file
        for file in files
        if file.name in ("SKILL.md", "evals.json")
        or (
            file.suffix in (".yaml", ".yml")
            and (kind := kind_of(file, source)) in ("skill", "suite")
            and (kind == "suite" or homes.isdisjoint(file.parents))
        )
    ]


def files_in(path: Path) -> list[Path]:
    if not path.exists():
        read_text(Findings(path))  # Raises, with the nearest name.
    if not (found := found_in(path, Disk()) if path.is_dir() else [path]):
        raise InputError(Problem("This folder holds no skill or suite.", path=str(path)))
    return found


def kind_of(path: Path, source: Disk | None = None) -> Kind | None:
    """By its look, since a file with a syntax error has a kind too."""
    if path.suffix.lower() in TABLE_SUFFIXES or path.parent.name == "evals":
        return "suite"
    if path.suffix.lower() == ".md":
        return "skill"
    try:
        text = read_text(Findings(path, source=source or Disk()))
    except InputError:
        return None
    keys: list[tuple[re.Pattern[str], Kind]] = [(_SUITE_KEY, "suite"), (_SKILL_KEY, "skill")]
    # The least indented key wins: a skill may have a section named "cases".
    hits = [
        (len(hit[0]) - len(hit[0].lstrip(" ")), k) for key, k in keys for hit in key.finditer(text)
    ]
    if (
        re.search(_KEY % "targets?", text, re.MULTILINE)
        and (not hits or min(hits)[0])
        and _NAMES.search(text)
    ):
        return "matrix"
    if hits:
        return min(hits)[1]
    if path.name == "evals.json":
        return "suite"
    return (
        "suite"
        if re.search(
            r"""\binput["']?\s*:|"(cases|evals|prompt|query|question|task)"\s*:|\A\s*\[\s*\]""",
            text,
        )
        else None
    )


def skill_file(path: Path) -> Path:
    return path / "SKILL.md" if path.is_dir() else path


def evals_of(skill: Path) -> Path | None:
    """The suite that a SKILL.md folder holds."""
    file = skill_file(skill)
    evals = file.parent / "evals" / "evals.json"
    return evals if file.name == "SKILL.md" and evals.is_file() else None


def is_pack(path: Path) -> bool:
    return path.is_dir() and not skill_file(path).exists()
