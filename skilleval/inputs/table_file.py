"""Read the rows of CSV, TSV and JSON Lines, as people and spreadsheets save them."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from skilleval.core.text import closest, listing
from skilleval.inputs.findings import Findings
from skilleval.inputs.json_file import json_records
from skilleval.inputs.limits import MAX_BYTES
from skilleval.inputs.text_file import read_text
from skilleval.inputs.tree import Map, Plain

JSON_SUFFIXES = (".jsonl", ".ndjson")
TABLE_SUFFIXES = (".csv", ".tsv", *JSON_SUFFIXES)
# The header is looked for in this many lines that are not blank, and this far into each.
_HEADER_WITHIN = 30
_LONGEST_HEADER = 100_000
_LONGEST_COLUMN_NAME = 200
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')


class Header(NamedTuple):
    # The line of the file, counted from 1.
    line: int
    delimiter: str
    cells: list[str]

    @property
    def is_padded(self) -> bool:
        """Tell whether it is typed as `a, b, c`. Otherwise a space in a cell is data."""
        return any(cell != cell.strip(" ") for cell in self.cells)


@lru_cache(maxsize=1024)
def column_name(header: str) -> str:
    name = unicodedata.normalize("NFKC", header).strip(" \t\n\ufeff\u200b'\"").lower()
    return re.sub(r"[\s-]+", "_", name)


def read_table(findings: Findings, required: Sequence[str], limit: int = MAX_BYTES) -> list[Map]:
    """Return the rows under the header with the `required` columns. An empty cell is Plain("")."""
    text = read_text(findings, limit)
    if findings.path.suffix.lower() in (*JSON_SUFFIXES, ".json"):
        return [_renamed(record, findings) for record in json_records(text, findings)]
    return list(_rows(text, required, findings)) if text.strip() else []


def read_csv_as_spelt(findings: Findings, required: Sequence[str]) -> list[Map]:
    """Do as `read_table` does, and keep the case and the spaces of the columns' names."""
    text = read_text(findings)
    return list(_rows(text, required, findings, as_spelt=True)) if text.strip() else []


def header_and_rows(
    text: str, required: Sequence[str], findings: Findings
) -> tuple[Header, list[Map]]:
    """Read the text of a CSV or TSV file as `read_table` does, and tell how it is laid out."""
    header = _find_header(io.StringIO(text).readlines(), required, findings)
    return header, list(_rows(text, required, findings))


def _renamed(record: Map, findings: Findings) -> Map:
    row = Map(record.line)
    for key, value in record.items():
        if column_name(key) in row:
            findings.error(row.line, f"Duplicate key '{column_name(key)}'.", "Remove one.")
        row[column_name(key)] = value
    return row


def _rows(
    text: str, required: Sequence[str], findings: Findings, as_spelt: bool = False
) -> Iterator[Map]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_BYTES))
    lines = io.StringIO(text).readlines()
    header = _find_header(lines, required, findings)
    names = [column_name(cell) for cell in header.cells]
    keys = [cell.strip() for cell in header.cells] if as_spelt else names
    for name in dict.fromkeys(keys):
        if name and keys.count(name) > 1:
            findings.error(header.line, f"Duplicate column '{name}'.", "Remove or rename one.")
    is_padded = header.is_padded
    for line, cells in _records(lines[header.line :], header, findings):
        if not "".join(cells).strip() or _repeats_header(cells, names):
            continue
        if _has_too_many(cells, names):
            message = f"This row has {len(cells)} cells and the header has {len(names)}."
            findings.error(
                line, message, f"Put quotes around text that holds {header.delimiter!r}."
            )
        else:
            yield _row(line, cells, keys, is_padded)


def _has_too_many(cells: list[str], names: list[str]) -> bool:
    """Tell whether a row is wider than the header. Empty cells after a named column are fine."""
    extra = cells[len(names) :]
    if not extra:
        return False
    return bool("".join(extra).strip()) or not names[-1]


def _row(line: int, cells: list[str], names: list[str], is_padded: bool) -> Map:
    row = Map(line)
    for index, name in enumerate(names):
        cell = cells[index] if index < len(cells) else ""
        if is_padded:
            cell = cell.strip(" ")
        if name:
            row[name] = Plain(cell)
        # A first column with no name is the row number that pandas and R write.
        elif index > 0 and cell.strip():
            row[f"column_{index + 1}"] = Plain(cell)
    return row


def _records(
    body: list[str], header: Header, findings: Findings
) -> Iterator[tuple[int, list[str]]]:
    """Yield the first line and the cells of each row below the header."""
    first_line = header.line + 1
    if _is_plain_tsv(body, header):
        for line, text in enumerate(body, first_line):
            yield line, [_unquoted(cell) for cell in text.rstrip("\n").split("\t")]
        return
    if header.is_padded:
        body = _without_spaces_after_quotes(body, header.delimiter)
    reader = csv.reader(
        body, delimiter=header.delimiter, skipinitialspace=header.is_padded, strict=True
    )
    while True:
        line = first_line + reader.line_num
        try:
            yield line, next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            fix = 'Close the quote, and write a quote inside a quoted cell twice ("").'
            findings.error(line, f"The quotes in this row do not pair up ({error}).", fix)


def _is_plain_tsv(body: list[str], header: Header) -> bool:
    """Tell whether every line is a whole row. A quote that does not wrap its cell is then text."""
    tabs = len(header.cells) - 1
    if header.delimiter != "\t" or tabs < 1:
        return False
    return all(line.count("\t") == tabs for line in body if line.strip())


def _unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if _QUOTED.fullmatch(cell) else cell


def _without_spaces_after_quotes(lines: list[str], delimiter: str) -> list[str]:
    pattern = rf"({_QUOTED.pattern})(?: +(?={re.escape(delimiter)}|$))?"
    text = re.sub(pattern, r"\1", "".join(lines), flags=re.MULTILINE)
    return io.StringIO(text).readlines()


def _repeats_header(cells: list[str], names: list[str]) -> bool:
    """Tell whether a row is the header again, as in joined files."""
    # With one column, a like cell may be data.
    if len(names) < 2 or len(cells) != len(names):
        return False
    return all(
        len(cell) < _LONGEST_COLUMN_NAME and column_name(cell) == name
        for cell, name in zip(cells, names, strict=True)
    )


def _find_header(lines: list[str], required: Sequence[str], findings: Findings) -> Header:
    """Return the row that has the required columns. Titles and `sep=` lines may stand above it."""
    candidates = list(_possible_headers(lines, findings.path.suffix.lower()))
    matching = [each for each in candidates if set(required) <= set(map(column_name, each.cells))]
    # A title may be the very name of a column, so a wider row is the better header.
    for header in matching:
        if sum(1 for cell in header.cells if cell) > 1:
            return header
    if matching:
        return matching[0]

    widest = max(candidates, key=lambda each: sum(1 for cell in each.cells if cell.strip()))
    names = tuple(column_name(cell) for cell in widest.cells if cell.strip())
    missing = [name for name in required if name not in names]
    fix = "Add a header row, or rename the columns."
    if near := closest(missing[0], names):
        fix = f"Did you mean '{missing[0]}' for '{near}'?"
    message = f"No header has the column {listing([repr(name) for name in missing])}."
    raise findings.fatal(widest.line, message, fix)


def _possible_headers(lines: list[str], suffix: str) -> Iterator[Header]:
    """Yield each of the first lines, split at each delimiter, the likeliest first."""
    delimiters = "\t,;|" if suffix == ".tsv" else ",;\t|"
    filled = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    for number, line in islice(filled, _HEADER_WITHIN):
        for delimiter in delimiters:
            cells = next(csv.reader([line[:_LONGEST_HEADER]], delimiter=delimiter))
            yield Header(number, delimiter, cells)
