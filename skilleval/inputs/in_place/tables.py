"""Change the cases that stand in a CSV or TSV table."""

import json
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from skilleval.core.records import replace
from skilleval.core.values import as_text
from skilleval.inputs.findings import Findings
from skilleval.inputs.in_place.saved_text import CannotEdit, SavedText, Splice
from skilleval.inputs.table_file import Header, column_name, header_and_rows
from skilleval.inputs.tree import Map


@dataclass(frozen=True)
class CaseTable:
    saved: SavedText
    path: Path

    @cached_property
    def entries(self) -> list[Any]:
        """Return the cells of each row by their columns, with a list of assertions as a list."""
        _, rows = self._table
        return [{name: _value_of(name, cell) for name, cell in row.items()} for row in rows]

    def unmarked(self, places: Collection[int]) -> "CaseTable":
        """Empty the cells. The column stays, since the header is no part of any case."""
        return self._spliced(self._set(place, "drafted", "") for place in places)

    def without(self, places: Collection[int]) -> "CaseTable":
        splices = []
        for place in places:
            cells = self._cells(place)
            end = min(cells[-1].end() + 1, len(self.saved.text))
            splices.append(Splice(cells[0].start(), end))
        return self._spliced(splices)

    def edited(self, place: int, entry: dict[str, Any]) -> "CaseTable":
        table = self
        old = self.entries[place]
        for name in {**old, **entry}:
            value = entry.get(name)
            if value != old.get(name):
                text = "" if value in (None, []) else as_text(value)
                table = table._spliced([table._set(place, name, text)])
                _, rows = table._table
                if rows[place][name].strip() != text.strip():
                    raise CannotEdit("the new text would not read back as it was typed")
        return table

    @cached_property
    def _table(self) -> tuple[Header, list[Map]]:
        return header_and_rows(self.saved.text, ["input"], Findings(self.path))

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(found.end() for found in re.finditer("\n", self.saved.text))]

    def _spliced(self, splices: Iterable[Splice]) -> "CaseTable":
        return replace(self, saved=self.saved.spliced(splices))

    def _cells(self, place: int) -> list[re.Match[str]]:
        header, rows = self._table
        return list(_cells_from(self.saved.text, self._line_starts[rows[place].line - 1], header))

    def _set(self, place: int, name: str, text: str) -> Splice:
        header, _ = self._table
        names = [column_name(cell) for cell in header.cells]
        if name not in names:
            raise CannotEdit(f"the table has no column '{name}'")
        if any(character in text for character in f'"\n{header.delimiter}'):
            text = '"' + text.replace('"', '""') + '"'
        cells = self._cells(place)
        column = names.index(name)
        if column < len(cells):
            return Splice(cells[column].start("value"), cells[column].end("value"), text)
        # The row ends before that column.
        end = cells[-1].end()
        return Splice(end, end, header.delimiter * (column + 1 - len(cells)) + text)


def _cells_from(text: str, position: int, header: Header) -> Iterator[re.Match[str]]:
    """Yield the cells of the row that starts here."""
    stop = re.escape(header.delimiter) + r"\n"
    padding = " *" if header.is_padded else ""
    cell = re.compile(rf'{padding}(?P<value>"(?:[^"]|"")*+"|[^{stop}]*){padding}(?![^{stop}])')
    while found := cell.match(text, position):
        yield found
        if not text.startswith(header.delimiter, found.end()):
            return
        position = found.end() + 1


def _value_of(name: str, cell: str) -> Any:
    if name != "assertions":
        return str(cell)
    if cell.lstrip().startswith("["):
        with suppress(ValueError):
            return json.loads(cell, strict=False)
    return [str(cell)] if cell.strip() else []
