"""Find skills and suites in folders, and tell the two apart."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from skilleval.core.errors import InputError, Problem
from skilleval.inputs.findings import Findings
from skilleval.inputs.table_file import TABLE_SUFFIXES
from skilleval.inputs.text_file import read_text

Kind = Literal["skill", "suite"]

_KEY = r"""^(?:\s*[{,])?\s{0,4}["']?(?:%s)["']?\s*:"""
_SUITE_KEY = re.compile(_KEY % "cases|metrics", re.MULTILINE)
_SKILL_KEY = re.compile(_KEY % "sections|instructions|executor", re.MULTILINE)


def files_in(path: Path) -> Iterator[Path]:
    if not path.exists():
        read_text(Findings(path))  # Raises, with the nearest name.
    if not path.is_dir():
        yield path
        return
    found = [
        file
        for file in sorted(path.rglob("*"))
        if (file.name == "SKILL.md" or file.suffix in (".yaml", ".yml"))
        and not any(part.startswith(".") for part in file.relative_to(path).parts)
        and kind_of(file)
    ]
    if not found:
        raise InputError(Problem("This folder holds no skill or suite.", path=str(path)))
    yield from found


def kind_of(path: Path) -> Kind | None:
    """By its look, since a file with a syntax error has a kind too."""
    if path.suffix.lower() in TABLE_SUFFIXES:
        return "suite"
    if path.suffix.lower() == ".md":
        return "skill"
    try:
        text = read_text(Findings(path))
    except InputError:
        return None
    keys: list[tuple[re.Pattern[str], Kind]] = [(_SUITE_KEY, "suite"), (_SKILL_KEY, "skill")]
    # The least indented key wins: a skill may have a section named "cases".
    hits = [
        (len(hit[0]) - len(hit[0].lstrip(" ")), k) for key, k in keys for hit in key.finditer(text)
    ]
    if hits:
        return min(hits)[1]
    return "suite" if re.search(r"""\binput["']?\s*:|"cases"\s*:""", text) else None
