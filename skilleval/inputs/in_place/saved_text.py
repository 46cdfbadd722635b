"""Edit a file's text, and keep its encoding, its byte order mark and its line endings."""

import codecs
import os
import re
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from skilleval.core.errors import InputError, Problem
from skilleval.inputs.findings import Findings
from skilleval.inputs.text_file import encoding_of

# These encodings keep the mark as a character. That of UTF-32 starts as that of UTF-16 does.
_ENCODINGS_BY_MARK = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}
# The readers never see these characters. See `to_text`.
_HIDDEN = re.compile(r"\A\ufeff+|\r(?=\n)|(?<=[\r\n])\ufeff|[\x1a\0]+\Z")
_LINE_ENDING = re.compile(r"\r\n|\r|\n")
_WRITE_BITS = 0o222


class CannotEdit(Exception):
    """The change cannot be made in place. The message says why, as the end of a sentence."""


class Splice(NamedTuple):
    """New text for the characters from `start` up to `end`."""

    start: int
    end: int
    text: str = ""


@dataclass(frozen=True)
class SavedText:
    # This is every character of the file, with marks and carriage returns.
    whole: str
    encoding: str

    @classmethod
    def of(cls, data: bytes, path: Path) -> "SavedText":
        marked = (name for mark, name in _ENCODINGS_BY_MARK.items() if data.startswith(mark))
        encoding = next(marked, None) or encoding_of(data, Findings(path))
        saved = cls(data.decode(encoding, "replace"), encoding)
        if saved.data != data:
            raise CannotEdit(f"its text in {encoding} would not be written back as it is")
        return saved

    @property
    def data(self) -> bytes:
        try:
            return self.whole.encode(self.encoding)
        except UnicodeEncodeError as error:
            character = error.object[error.start]
            raise CannotEdit(f"its encoding, {self.encoding}, has no '{character}'") from None

    @cached_property
    def text(self) -> str:
        """Return the text as the readers see it. A splice counts its characters."""
        return _HIDDEN.sub("", self.whole).replace("\r", "\n")

    def spliced(self, splices: Iterable[Splice]) -> "SavedText":
        """Apply splices that do not overlap. New lines end as the file's first line does."""
        first_ending = _LINE_ENDING.search(self.whole)
        ending = first_ending[0] if first_ending else "\n"
        pieces = []
        position = 0
        for splice in sorted(splices):
            pieces.append(self.whole[position : self._in_whole(splice.start)])
            pieces.append(splice.text.replace("\n", ending))
            position = self._in_whole(splice.end)
        pieces.append(self.whole[position:])
        return SavedText("".join(pieces), self.encoding)

    def _in_whole(self, position: int) -> int:
        """A hidden character belongs to the one after it, but for the mark that opens the file."""
        if position == 0:
            return len(self.whole) - len(self.whole.lstrip("\ufeff"))
        return position + bisect_left(self._hidden_positions, position)

    @cached_property
    def _hidden_positions(self) -> list[int]:
        """List the position in `text` before which each hidden character stands."""
        positions: list[int] = []
        for found in _HIDDEN.finditer(self.whole):
            positions += [found.start() - len(positions)] * len(found[0])
        return positions


def require_writable(path: Path) -> None:
    """Refuse a read-only file. Replacing it would succeed, since that needs only its folder."""
    if not path.exists():
        return
    # An administrator has access to every file, so its mode counts too.
    if not (os.access(path, os.W_OK) and path.stat().st_mode & _WRITE_BITS):
        raise InputError(Problem("It is read-only.", "Make it writable.", str(path)))


def line_start(text: str, position: int) -> int:
    return text.rfind("\n", 0, position) + 1


def line_end(text: str, position: int) -> int:
    """Return the position of the next line break, or else the end of the text."""
    found = text.find("\n", position)
    return len(text) if found < 0 else found
