"""The skills and the diffs that an evolution leaves in its run folder."""

import codecs
import difflib
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from skilleval.core.errors import InputError, Problem
from skilleval.core.files import write_whole
from skilleval.core.inputs import Skill
from skilleval.core.values import digest
from skilleval.inputs.revise import write_folder
from skilleval.render.blocks import DiffLine
from skilleval.runs.folder import RunFolder

VALIDATED, UNCONFIRMED = "evolved", "unconfirmed"
_NAMES = (VALIDATED, UNCONFIRMED, f"{VALIDATED}.diff", f"{UNCONFIRMED}.diff")
_MARK = "# Unconfirmed: this has edits that validation could not tell from noise.\n"
_CONTEXT = 2


def check_out(out: Path, skill: Skill) -> None:
    """Only what an earlier `evolve` wrote may be moved, and never the skill under study."""
    for path in (out / name for name in (*_NAMES, "stages")):
        if Path(skill.path).resolve().is_relative_to(path.resolve()):
            message = "The skill lies in this folder, and the original is never changed."
            raise InputError(Problem(message, "Name another --out.", str(out)))
    with suppress(InputError):
        if RunFolder.open(out).manifest().question.command == "evolve":
            return
    for path in (out / name for name in _NAMES):
        if path.exists():
            raise InputError(
                Problem("This would be overwritten.", "Name another --out.", str(path))
            )


def set_aside(folder: Path) -> None:
    """An earlier run's results, which their owner may have edited, go to `earlier/`."""
    found = [folder / name for name in _NAMES if (folder / name).exists()]
    files = sorted(file for path in found for file in (path, *path.rglob("*")) if file.is_file())
    mark = digest([(str(file.relative_to(folder)), file.read_bytes().hex()) for file in files])
    for path in found:
        if (target := folder / "earlier" / mark[:8] / path.name).exists():
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        else:
            target.parent.mkdir(parents=True, exist_ok=True)
            path.replace(target)


class Outputs:
    def __init__(self, original: Skill, folder: Path) -> None:
        self._original, self._folder = original, folder
        self._path = Path(original.path).absolute()
        self._raw = self._path.read_bytes()

    def write(self, skill: Skill, kind: str) -> tuple[str, str]:
        """The paths of the skill and of its diff."""
        source, name = skill.source, self._path.name
        diff = self._diff(self._as_saved(source))
        if kind == UNCONFIRMED and skill.layout != "markdown":
            source = _MARK + source
        elif kind == UNCONFIRMED and source.startswith("---\n"):
            source = source.replace("\n", "\n" + _MARK, 1)
        target = file = self._folder / kind / name
        if name == "SKILL.md":
            target = self._folder / kind / self._path.resolve().parent.name
            write_folder(skill, source, target)
            file = target / name
            # So that the folder can take the original's place.
            if (evals := self._path.parent / "evals").is_dir() and not (target / "evals").exists():
                shutil.copytree(evals, target / "evals", symlinks=True)
        write_whole(file, self._as_saved(source))
        write_whole(diff_file := self._folder / f"{kind}.diff", diff)
        return str(target), str(diff_file)

    def _as_saved(self, source: str) -> bytes:
        """With the original's line ends and byte-order mark."""
        if source == self._original.source:
            return self._raw
        ends = "\r\n" if b"\r\n" in self._raw else "\n"
        mark = codecs.BOM_UTF8 * self._raw.startswith(codecs.BOM_UTF8)
        return mark + source.replace("\n", ends).encode()

    def _diff(self, new: bytes) -> bytes:
        names = [f"{side}/{self._path.name}".encode() for side in "ab"]
        before, after = (data.splitlines(keepends=True) for data in (self._raw, new))
        lines = difflib.diff_bytes(difflib.unified_diff, before, after, names[0], names[1])
        unended = b"\n\\ No newline at end of file\n"
        return b"".join(line if line.endswith(b"\n") else line + unended for line in lines)


def _lines(skill: Skill) -> list[str]:
    return skill.source.rstrip("\n").split("\n")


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
