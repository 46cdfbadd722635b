"""Read cases, inline or from a table."""

import re
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

from skilleval.core.contents import pack
from skilleval.core.errors import InputError
from skilleval.core.files import read_start
from skilleval.core.inputs import Case, MetricSpec, Suite
from skilleval.core.text import closest, shorten
from skilleval.core.values import as_text, digest
from skilleval.inputs.assertions import KEYS as ASSERTION_KEYS
from skilleval.inputs.assertions import ParsedAssertions, read_assertions
from skilleval.inputs.findings import Findings
from skilleval.inputs.json_file import parse_json
from skilleval.inputs.limits import MAX_BYTES
from skilleval.inputs.metrics import MetricReader
from skilleval.inputs.schemas import case_schema
from skilleval.inputs.table_file import read_table
from skilleval.inputs.text_file import to_text
from skilleval.inputs.tree import Map, Plain, line_of, typed
from skilleval.inputs.unused import Row, UnusedKeys, is_empty, loss_from
from skilleval.inputs.validate import Checker, is_blank

_SCHEMA = case_schema({"type": "object"})
_KEYS = tuple(_SCHEMA["properties"])


def read_case_table(findings: Findings) -> list[Row]:
    """A table's rows, shaped like inline cases."""
    rows = read_table(findings, ["input"])
    columns = dict.fromkeys(name for row in rows for name in row)
    for name in columns:
        if name in _KEYS:
            continue
        # A notes column is harmless; a misspelt `stratum` would change the results.
        near = "stratum" if name == "strata" else closest(name, _KEYS, 0.7)
        if near and near not in columns:
            findings.error(None, f"Unknown column '{name}'.", f"Did you mean '{near}'?")
        else:
            findings.warn(None, f"The column '{shorten(name)}' is not used.", kind="unused_column")
    seen: Counter[str] = Counter()
    cases = [_known_cells(row) for row in rows]
    for row in cases:
        if "id" not in columns:
            # From the content, so that a new row above does not change this one's seeds.
            seen[short := digest(row.get("input"))[:8]] += 1
            row["id"] = short if seen[short] == 1 else f"{short}-{seen[short]}"
        _unpack_cells(row, findings)
    return cases


def _known_cells(cells: Map) -> Row:
    row = Row(cells.line)
    for name, cell in cells.items():
        if name in _KEYS:
            row[name] = cell
        elif not is_empty(cell) and (loss := loss_from(name, cell)):
            row.unchecked.append(loss)
    return row


def _unpack_cells(row: Map, findings: Findings) -> None:
    for name in ("tags", "files", "metrics", "assertions", "extra"):
        cell = row.get(name)
        if not isinstance(cell, Plain) or is_blank(cell):
            continue
        del row[name]
        if name == "assertions" and not cell.lstrip().startswith("["):
            row[name] = [str(cell)]
        elif name not in ("tags", "files") or cell.lstrip().startswith('["'):
            with suppress(InputError):
                row[name] = parse_json(cell, findings, row.line)
        else:
            parts = (part.strip(" '") for part in re.split(r"[,;|]", cell.strip(" []")))
            row[name] = [part for part in parts if part]


class CaseReader:
    def __init__(
        self,
        metrics: MetricReader,
        findings: Findings,
        suite: Suite,
        home: Path,
        unused: UnusedKeys,
    ) -> None:
        """`home` is the folder that the cases' files lie within."""
        self._metrics, self._findings, self._suite, self._home = metrics, findings, suite, home
        self._unused = unused
        self._checker = Checker(_SCHEMA)
        self._files: dict[Path, str] = {}

    def read(self, tree: Any, line: int | None) -> Case | None:
        findings, errors = self._findings, len(self._findings.errors)
        name = tree.get("id") if isinstance(tree, dict) else None
        what = "a case" if is_blank(name) else f"case '{shorten(as_text(name), 40)}'"
        if isinstance(tree, dict) and "assert" in tree and "assertions" not in tree:
            tree["assertions"] = tree.pop("assert")  # promptfoo's word for them.
        data = self._checker.read(tree, what, findings, line)
        metrics = None
        if "metrics" in data:
            metrics = self._metrics.read(tree["metrics"], findings, line)
        checks = ParsedAssertions()
        if "assertions" in data:
            checks = read_assertions(typed(tree["assertions"]), self._suite.name)
            spec = MetricSpec("assertions", "assertions", options={"items": checks.items})
            if checks.items and self._metrics.builds(spec, findings, line):
                metrics = (*(self._suite.metrics if metrics is None else metrics), spec)
        should_trigger = data.get("should_trigger", checks.should_trigger)
        self._name_unused(tree, checks, line)
        files = {
            name: self._file(name, line_of(tree, "files") or line) for name in data.get("files", ())
        }
        if len(findings.errors) > errors:
            return None
        expected = data.get("expected")
        if expected is not None:
            expected = typed(expected) if isinstance(expected, dict | list) else as_text(expected)
        return Case(
            id=data["id"].strip(),
            input=data["input"],
            expected=expected,
            stratum=data.get("stratum", "typical"),
            tags=tuple(data.get("tags", ())),
            group=data.get("group", "").strip() or None,
            metrics=metrics,
            files={name: text for name, text in files.items() if text is not None},
            critical=data.get("critical", False),
            should_trigger=should_trigger,
            expected_skill=data.get("expected_skill"),
            drafted=data.get("drafted", False),
            extra=data.get("extra", {}),
            unchecked=_unchecked(tree, checks, should_trigger),
            missing=tuple(name for name, text in files.items() if text is None),
        )

    def _name_unused(self, tree: Any, checks: ParsedAssertions, line: int | None) -> None:
        for key in checks.unused:
            self._unused.add(key, "assertions", line, ASSERTION_KEYS)
        is_judged = any("check" not in item for item in checks.items)
        if isinstance(tree, Row) and tree.reference_key and not is_judged:
            self._unused.add(tree.reference_key, "cases that no judge reads", line)

    def _file(self, name: str, line: int | None) -> str | None:
        """None if it is missing."""
        relative, home = name.replace("\\", "/").replace("\0", ""), self._home.resolve()
        folders = [home, self._findings.path.parent]
        if home.parent.name == "evals":
            folders.append(home.parent.parent)  # A path may start with evals/<skill name>/.
        paths = [(folder / relative).resolve() for folder in folders]
        # A suite from elsewhere must not send the user's other files to a provider.
        if not paths[0].is_relative_to(home) or self._findings.path.resolve() in paths:
            message = f"The file '{name}' lies outside {self._home}, or is the suite itself."
            self._findings.error(line, message, "Move it in.")
            return None
        for path in (path for path in paths if path.is_relative_to(home)):
            with suppress(OSError, ValueError):
                if path not in self._files:
                    data = read_start(path, MAX_BYTES + 1)
                    self._files[path] = _content(data, path, self._findings)
                return self._files[path]
        return None


def _unchecked(tree: Any, checks: ParsedAssertions, should_trigger: bool | None) -> tuple[str, ...]:
    unchecked = list(checks.unchecked)
    if checks.should_trigger != should_trigger:
        # The case's own key overrules what its assertions say of loading the skill.
        unchecked += [text for text in checks.firing if text not in unchecked]
    if isinstance(tree, Row):
        unchecked += tree.unchecked
    return tuple(unchecked)


def _content(data: bytes, path: Path, findings: Findings) -> str:
    if len(data) > MAX_BYTES:
        raise ValueError
    try:
        return to_text(data, Findings(path, warnings=findings.warnings))
    except InputError:
        return pack(data)
