"""The skills and the diff that an evolution leaves in its run folder."""

import difflib
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from skilleval.analysis.evolved import DiffLine
from skilleval.core.errors import InputError, Problem
from skilleval.core.files import write_whole
from skilleval.core.inputs import Skill
from skilleval.inputs.revise import write_folder
from skilleval.runs.folder import RunFolder

VALIDATED, UNCONFIRMED, DIFF = "evolved", "unconfirmed", "evolved.diff"
_MARK = "# Unconfirmed: this has edits that validation could not tell from noise.\n"
_CONTEXT = 2


def check_out(out: Path, skill: Skill) -> None:
    """Only what an earlier `evolve` wrote may be replaced, and never the skill under study."""
    for path in (out / name for name in (VALIDATED, UNCONFIRMED, DIFF, "stages")):
        if Path(skill.path).resolve().is_relative_to(path.resolve()):
            message = "The skill lies in this folder, and the original is never changed."
            raise InputError(Problem(message, "Name another --out.", str(out)))
    with suppress(InputError):
        if RunFolder.open(out).manifest().question.command == "evolve":
            return
    for path in (out / name for name in (VALIDATED, UNCONFIRMED, DIFF)):
        if path.exists():
            raise InputError(
                Problem("This would be overwritten.", "Name another --out.", str(path))
            )


def write_version(skill: Skill, folder: Path, kind: str) -> Path:
    shutil.rmtree(folder / kind, ignore_errors=True)
    source, path = skill.source, Path(skill.path).absolute()
    if kind == UNCONFIRMED and skill.layout != "markdown":
        source = _MARK + source
    elif kind == UNCONFIRMED and source.startswith("---\n"):
        source = source.replace("\n", "\n" + _MARK, 1)
    if path.name == "SKILL.md":
        write_folder(skill, source, target := folder / kind / path.resolve().parent.name)
    else:
        write_whole(target := folder / kind / path.name, source.encode())
    return target


def write_diff(original: Skill, evolved: Skill, folder: Path) -> Path:
    name = Path(original.path).name
    before, after = (_lines(skill, "\n") for skill in (original, evolved))
    lines = difflib.unified_diff(before, after, f"a/{name}", f"b/{name}")
    write_whole(folder / DIFF, "".join(lines).encode())
    return folder / DIFF


def _lines(skill: Skill, end: str = "") -> list[str]:
    return [line + end for line in skill.source.rstrip("\n").split("\n")]


def blamed(original: Skill, lineage: Sequence[tuple[str, Skill]]) -> list[DiffLine]:
    """The changed lines, each with the edit that last changed it, and a little around them."""
    lines = [DiffLine(" ", text) for text in _lines(original)]
    for name, skill in lineage:
        alive = [n for n, line in enumerate(lines) if line.sign != "-"]
        new = _lines(skill)
        matcher = difflib.SequenceMatcher(None, [lines[n].text for n in alive], new, autojunk=False)
        for tag, start, end, first, last in reversed(matcher.get_opcodes()):
            if tag != "equal":
                at = alive[end] if end < len(alive) else len(lines)
                lines[at:at] = [DiffLine("+", text, name) for text in new[first:last]]
                for n in reversed(alive[start:end]):
                    lines[n : n + 1] = [DiffLine("-", lines[n].text, name)] * (lines[n].sign == " ")
    moved = [n for n, line in enumerate(lines) if line.edit]
    return [line for n, line in enumerate(lines) if any(abs(n - k) <= _CONTEXT for k in moved)]
