"""Write a gate's result to the files that --junit and --markdown name."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from msgspec import Struct

from skilleval.commands.gate.comment import comment
from skilleval.commands.gate.page import page
from skilleval.core.errors import InputError, Problem
from skilleval.core.files import read_start, write_whole
from skilleval.render.junit import junit
from skilleval.render.markdown import MARKER


class ResultFiles(Struct, frozen=True):
    junit: Path | None
    markdown: Path | None

    def clear(self) -> None:
        """Remove an earlier result, which must not pass for this one's if it ends in an error."""
        for file in (self.junit, self.markdown):
            if file is None or not file.is_file():
                continue
            head = read_start(file, 200)
            is_an_input = (
                file.suffix.lower() in (".yaml", ".yml", ".json") or file.name == "SKILL.md"
            )
            if MARKER.encode() in head or b'<testsuites name="skilleval"' in head:
                file.unlink()
            elif head and is_an_input:
                fix = "--junit and --markdown each take the name of a file to write."
                raise InputError(Problem("This would be overwritten.", fix, str(file)))

    def write(self, result: Mapping[str, Any]) -> None:
        if self.junit:
            write_whole(self.junit, junit(page(result, full=False).suites).encode())
        if self.markdown:
            write_whole(self.markdown, comment(result).encode())
