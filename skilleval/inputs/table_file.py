"""CSV, TSV and JSON Lines to rows, as people and spreadsheets save them."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice

from skilleval.core.text import closest, listing
from skilleval.inputs.findings import Findings
from skilleval.inputs.json_file import json_records
from skilleval.inputs.limits import MAX_BYTES
from skilleval.inputs.text_file import read_text
from skilleval.inputs.tree import Map, Plain

JSON_SUFFIXES = (".jsonl", ".ndjson")
TABLE_SUFFIXES = (".csv", ".tsv", *JSON_SUFFIXES)
_HEADER_WITHIN = 30
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')


@lru_cache(maxsize=1024)
def column_name(header: str) -> str:
    name = unicodedata.normalize("NFKC", header).strip(" \t\n\ufeff\u200b'\"").lower()
    return re.sub(r"[\s-]+", "_", name)


def read_table(findings: Findings, required: Sequence[str], limit: int = MAX_BYTES) -> list[Map]:
    """The rows under the header that has the `required` columns. An empty cell is Plain("")."""
    text = read_text(findings, limit)
    if findings.path.suffix.lower() in (*JSON_SUFFIXES, ".json"):
        return [_renamed(record, findings) for record in json_records(text, findings)]
    return list(_rows(text, required, findings)) if text.strip() else []


def _renamed(record: Map, findings: Findings) -> Map:
    row = Map(record.line)
    for key, value in record.items():
        if column_name(key) in row:
            findings.error(row.line, f"Duplicate key '{column_name(key)}'.", "Remove one.")
        row[column_name(key)] = value
    return row


def _rows(text: str, required: Sequence[str], findings: Findings) -> Iterator[Map]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_BYTES))
    lines = io.StringIO(text).readlines()
    start, delimiter, header = _find_header(lines, required, findings)
    names = [column_name(cell) for cell in header]
    for name in dict.fromkeys(name for name in names if name and names.count(name) > 1):
        findings.error(start + 1, f"Duplicate column '{name}'.", "Remove or rename one.")
    # A file typed as `a, b, c` has that space in every row; elsewhere a space is data.
    padded = any(cell != cell.strip(" ") for cell in header)
    for line, cells in _records(lines, start + 1, delimiter, len(names), padded, findings):
        row = Map(line)
        if not "".join(cells).strip() or _is_header(cells, names):
            continue
        if "".join(cells[len(names) :]).strip() or (len(cells) > len(names) and not names[-1]):
            message = f"This row has {len(cells)} cells and the header has {len(names)}."
            findings.error(row.line, message, f"Put quotes around text that holds {delimiter!r}.")
            continue
        cells.extend([""] * (len(names) - len(cells)))
        for n, (name, cell) in enumerate(zip(names, cells, strict=False)):
            # A first column with no name is the row number that pandas and R write.
            if name or (n and cell.strip()):
                row[name or f"column_{n + 1}"] = Plain(cell.strip(" ") if padded else cell)
        yield row


def _records(
    lines: list[str], start: int, delimiter: str, width: int, padded: bool, findings: Findings
) -> Iterator[tuple[int, list[str]]]:
    """Each row's first line and its cells."""
    body = lines[start:]
    if (
        delimiter == "\t"
        and width > 1
        and all(t.count("\t") == width - 1 for t in body if t.strip())
    ):
        # Every line is a whole row, so a quote that does not wrap its cell is only text.
        for line, text in enumerate(body, start + 1):
            cells = text.rstrip("\n").split("\t")
            yield line, [c[1:-1].replace('""', '"') if _QUOTED.fullmatch(c) else c for c in cells]
        return
    if padded:
        pattern = rf"({_QUOTED.pattern})(?: +(?={re.escape(delimiter)}|$))?"
        body = io.StringIO(re.sub(pattern, r"\1", "".join(body), flags=re.MULTILINE)).readlines()
    reader = csv.reader(body, delimiter=delimiter, skipinitialspace=padded, strict=True)
    while True:
        line = start + 1 + reader.line_num
        try:
            yield line, next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            fix = 'Close the quote, and write a quote inside a quoted cell twice ("").'
            findings.error(line, f"The quotes in this row do not pair up ({error}).", fix)


def _is_header(cells: list[str], names: list[str]) -> bool:
    """Joined files repeat their header. With one column, a like cell may be data."""
    return 1 < len(names) == len(cells) and all(
        len(cell) < 200 and column_name(cell) == name
        for cell, name in zip(cells, names, strict=True)
    )


def _find_header(
    lines: list[str], required: Sequence[str], findings: Findings
) -> tuple[int, str, list[str]]:
    """The header's index, delimiter and cells. Titles and `sep=` lines may stand above it."""
    delimiters = "\t,;|" if findings.path.suffix.lower() == ".tsv" else ",;\t|"
    filled = ((n, line) for n, line in enumerate(lines) if line.strip())
    tries = [
        (n, delimiter, next(csv.reader([line[:100_000]], delimiter=delimiter)))
        for n, line in islice(filled, _HEADER_WITHIN)
        for delimiter in delimiters
    ]
    found = [each for each in tries if set(required) <= set(map(column_name, each[2]))]
    if found:
        # A title may be the very name of a column, so a wider row is the better header.
        return next((each for each in found if sum(map(bool, each[2])) > 1), found[0])
    n, _, cells = max(tries, key=lambda each: sum(1 for cell in each[2] if cell.strip()))
    names = tuple(column_name(cell) for cell in cells if cell.strip())
    missing = [name for name in required if name not in names]
    fix = "Add a header row, or rename the columns."
    if near := closest(missing[0], names):
        fix = f"Did you mean '{missing[0]}' for '{near}'?"
    message = f"No header has the column {listing([repr(name) for name in missing])}."
    raise findings.fatal(n + 1, message, fix)
