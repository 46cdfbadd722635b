"""Read a matrix: its YAML file, or a table of deltas from elsewhere."""

import math
import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from skilleval.core.errors import InputError
from skilleval.core.schema import TEXT, TEXTS, Schema, about, record
from skilleval.core.text import shorten, suggest
from skilleval.core.values import as_text
from skilleval.inputs.findings import Findings
from skilleval.inputs.matrix_models import MatrixModel, entry_in_file, target_in_file
from skilleval.inputs.schemas import DRAFT, FORMAT
from skilleval.inputs.table_file import read_table
from skilleval.inputs.text_file import read_text
from skilleval.inputs.tree import line_of
from skilleval.inputs.validate import Checker
from skilleval.inputs.yaml_file import parse_yaml

_PRICE = {"type": "number", "minimum": 0}
_MODEL: dict[str, Schema] = {"name": TEXT, "model": TEXT, "api_base": TEXT, "api_key_env": TEXT}
_MODEL |= {"input_price": _PRICE, "output_price": _PRICE}
_TARGET = record(**_MODEL, agent=about(TEXT, "The agent that runs the trials, as in --agent."))
_EXTRACTOR = record(["model"], **_MODEL)
_DOMAIN = record(["suite"], suite=TEXT, skills=TEXTS)
_COLUMNS = ("domain", "target", "extractor", "delta")


def _schema(target: Schema, extractor: Schema, domain: Schema) -> Schema:
    return record(
        ["targets"],
        format=FORMAT,
        name=TEXT,
        suite=about(TEXT, "The one domain. Else `domains`, or the skill's own evals."),
        domains=about({"type": "object", "additionalProperties": domain}, "Name to suite."),
        skill=TEXT,
        skills=about(TEXTS, "Given skills, tried in every domain."),
        targets=about({"type": "array", "minItems": 1, "items": target}, "The models under test."),
        extractors=about({"type": "array", "items": extractor}, "Models that write skills."),
    )


MATRIX = {
    "$schema": DRAFT,
    "title": "skilleval matrix",
    **_schema(*({"anyOf": [TEXT, each]} for each in (_TARGET, _EXTRACTOR, _DOMAIN))),
}


@dataclass(frozen=True)
class Layout:
    # Name to the suite and the given skills. With no name, the suite's own is used.
    domains: dict[str, tuple[Path | None, list[Path]]]
    targets: list[MatrixModel]
    extractors: list[MatrixModel] = field(default_factory=list)


def load_layout(findings: Findings) -> Layout:
    tree, home = parse_yaml(read_text(findings), findings), findings.path.parent
    data = Checker(_schema({}, {}, {})).read(tree, "the matrix", findings, line=1)
    findings.raise_errors()

    def part(key: str, at: Any, schema: Schema, short: str) -> dict[str, Any]:
        entry, line = tree[key][at], line_of(tree, key, at) or line_of(tree, key)
        if not isinstance(entry, dict | list) and entry is not None:
            return {short: as_text(entry).strip()}
        return Checker(schema).read(entry, f"an entry of `{key}`", findings, line)

    def paths(names: list[str]) -> list[Path]:
        return [home / name.strip().replace("\\", "/") for name in names if name]

    shared = paths([data.get("skill", ""), *data.get("skills", ())])
    entries = {name: part("domains", name, _DOMAIN, "suite") for name in data.get("domains", ())}
    entries |= {"": {"suite": data.get("suite", "")}} if "suite" in data or not entries else {}
    domains = {
        name: (
            next(iter(paths([each.get("suite", "")])), None),
            shared + paths(each.get("skills", [])),
        )
        for name, each in entries.items()
    }

    def models_in(key: str, schema: Schema, role: str) -> list[MatrixModel]:
        found = []
        for n in range(len(data.get(key, ()))):
            entry = part(key, n, schema, "model")
            try:
                if role == "target" and isinstance(tree[key][n], str):
                    found.append(target_in_file(entry["model"]))
                else:
                    found.append(entry_in_file(entry, role))
            except InputError as error:
                line = line_of(tree, key, n) or line_of(tree, key)
                for problem in error.problems:
                    findings.error(line, problem.message, problem.fix)
        return found

    targets = models_in("targets", _TARGET, "target")
    extractors = models_in("extractors", _EXTRACTOR, "extractor")
    for key, models in (("targets", targets), ("extractors", extractors)):
        for name, times in Counter(each.name for each in models).items():
            if times > 1 or not name:
                message = f"'{name}' stands twice in" if name else "There is no `model` in one of"
                findings.error(
                    line_of(tree, key), f"{message} `{key}`.", "Give each its own `name`."
                )
    for name, (suite, skills) in domains.items():
        for path in (path for path in (suite, *skills) if path and not path.exists()):
            findings.error(None, f"There is no {path}.", "Paths are relative to this file.")
        if not skills and not (suite and extractors):
            fix = "Give `skills`; or `extractors` and a `suite`."
            findings.error(1, f"There is nothing to test{f' in {name}' * bool(name)}.", fix)
    findings.raise_errors()
    return Layout(domains, targets, extractors)


def read_deltas(findings: Findings) -> dict[tuple[str, str, str], float]:
    """By domain, target and extractor, in points."""
    rows = read_table(findings, _COLUMNS)
    if not rows and not findings.errors:
        findings.error(None, "The table has no rows.", f"It needs {', '.join(_COLUMNS)}.")
    for name in (name for name in _COLUMNS if rows and all(name not in row for row in rows)):
        findings.error(None, f"There is no column '{name}'.", suggest(name, rows[0]))
    findings.raise_errors()
    for name in dict.fromkeys(name for row in rows for name in row if name not in _COLUMNS):
        findings.warn(None, f"The column '{shorten(name)}' is not used.", kind="unused_column")
    deltas, lines = {}, dict[tuple[str, str, str], int | None]()
    for row in rows:
        cells = ["" if row.get(name) is None else as_text(row[name]) for name in _COLUMNS]
        domain, target, extractor, text = (unicodedata.normalize("NFC", c).strip() for c in cells)
        if not (domain and target and extractor):
            findings.error(
                row.line, "This row lacks a domain, a target or an extractor.", "Fill it in."
            )
        elif {target.lower(), extractor.lower()} & {"mean", "average", "total", "ee", "te"}:
            findings.warn(
                row.line, "This row looks like a summary, and is left out.", kind="summary_row"
            )
        elif lines.setdefault(key := (domain, target, extractor), row.line) != row.line:
            findings.error(row.line, f"This cell is on line {lines[key]} too.", "Remove one.")
        elif not text:
            findings.warn(row.line, "This row has no delta, and is left out.", kind="no_delta")
        elif abs(delta := _points(text)) <= 100:
            deltas[key] = delta
        else:
            message = f"The delta '{shorten(text, 30)}' is not a number from -100 to 100."
            findings.error(row.line, message, "Give it in points, such as -2.5.")
    if not deltas and not findings.errors:
        findings.error(None, "No row has a delta.", "Fill them in.")
    if deltas and max(map(abs, deltas.values())) < 1:
        findings.warn(
            None,
            "Every delta is under 1, and is read as points.",
            "0.05 is not 5%.",
            kind="small_deltas",
        )
    findings.raise_errors()
    return deltas


def _points(text: str) -> float:
    text = re.sub(r"\s|(%|pp|pts?)$", "", unicodedata.normalize("NFKC", text).lower().lstrip("'"))
    text = re.sub(r"^\((.*)\)$|^([\d.,]+)-$", r"-\1\2", re.sub("[−–‐‑]", "-", text))
    try:
        return float(text.replace(",", ".")) if "_" not in text else math.nan
    except ValueError:
        return math.nan
