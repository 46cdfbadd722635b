"""evals.json and its kin, in the shapes that people publish, turned into our own cases."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from skilleval.core.errors import InputError
from skilleval.core.values import as_text, digest
from skilleval.inputs.findings import Findings
from skilleval.inputs.front_matter import read_front_matter
from skilleval.inputs.text_file import read_text
from skilleval.inputs.tree import Map, Seq, line_of, typed

LISTS = ("evals", "cases", "tests")
PROMPTS = ("prompt", "question", "task", "query")
EXPECTED = ("expected_output", "ground_truth")
ASSERTIONS = ("assertions", "expectations", "expected_behavior", "assert")
_SAME = (
    "files",
    "should_trigger",
    "expected_skill",
    "stratum",
    "tags",
    "group",
    "critical",
    "drafted",
)


def entries_of(tree: Any) -> list[Any] | None:
    """The list of cases, if the tree is in a published shape and not in ours."""
    if not isinstance(tree, dict):
        return tree if isinstance(tree, list) else None
    for key in LISTS:
        if isinstance(entries := tree.get(key), list):
            theirs = any(isinstance(each, dict) and each.keys() & set(PROMPTS) for each in entries)
            ours = "name" in tree and (not theirs or "metrics" in tree)
            return None if key == "cases" and ours else entries
    return [tree] if tree.keys() & set(PROMPTS) else None


def home_of(path: Path) -> Path:
    """The folder that its file paths start from: the skill's, for a file in evals/."""
    folder = path.parent if path.parent.name else path.absolute().parent
    return folder.parent if folder.name == "evals" else folder


def names_of(tree: Any, findings: Findings) -> list[str]:
    """What the file may call its own skill. The first is the skill's real name."""
    home, head = home_of(findings.path), dict[str, Any]()
    with suppress(InputError):
        beside = Findings(home / "SKILL.md", source=findings.source)
        head = read_front_matter(read_text(beside), beside)[0]
    given = [tree.get(key) for key in ("skill_name", "skill")] if isinstance(tree, dict) else []
    return [as_text(name) for name in (head.get("name"), *given, home.resolve().name) if name] or [
        "evals"
    ]


def as_rows(tree: Any, entries: list[Any], names: list[str], text: str) -> Seq:
    rows, position, line = Seq(1), 0, 1
    shared = typed(tree) if isinstance(tree, dict) and entries != [tree] else {}
    for n, entry in enumerate(entries):
        if isinstance(entry, dict) and (key := next((k for k in PROMPTS if k in entry), None)):
            # JSON's parser keeps no lines, so each case's is found by its key.
            at = text.find(json.dumps(key), position)
            line, position = (
                line + text.count("\n", position, max(at, position)),
                max(at + 1, position),
            )
        rows.lines[n] = line_of(entries, n) or line
        rows.append(
            _row(typed(entry), shared, names, rows.lines[n]) if isinstance(entry, dict) else entry
        )
    return rows


def _row(entry: dict[str, Any], shared: dict[str, Any], names: list[str], line: int) -> Map:
    row, entry = Map(line), dict(entry)
    row["input"] = next((entry.pop(key) for key in (*PROMPTS, "input") if key in entry), None)
    variables = entry.get("vars") if isinstance(entry.get("vars"), dict) else {}
    if row["input"] is None and variables:
        row["input"] = _from_variables(variables, shared.get("prompts"))
    row["id"] = entry.pop("id", None)
    if row["id"] is None:
        row["id"] = entry.get("name") or digest(row["input"], entry.get("description"))[:8]
    row["expected"] = next((entry.pop(key) for key in EXPECTED if key in entry), None) or None
    default = shared.get("defaultTest")
    lists = [entry.pop(key) for key in ASSERTIONS if key in entry]
    lists += [default.get("assert")] if isinstance(default, dict) else []
    checks = [
        item for each in lists if each for item in (each if isinstance(each, list) else [each])
    ]
    for check in checks:
        if isinstance(check, dict) and isinstance(check.get("value"), str):
            checks[checks.index(check)] = check | {
                "value": _filled(check["value"], variables or {})
            }
    if not checks and row["expected"]:
        checks = ["The answer agrees with the reference."]
    if script := entry.get("expected_script"):
        checks.append({"type": "expected_script", "value": script})  # So that it is named.
    row["assertions"] = checks or None
    if "expected_skill" in entry:
        entry.setdefault("should_trigger", entry["expected_skill"] in names)
    if entry.get("should_trigger") is False:
        entry.setdefault("stratum", "irrelevant")
    row.update({key: entry.pop(key) for key in _SAME if key in entry})
    row["extra"] = entry
    return row


def _from_variables(variables: dict[str, Any], prompts: Any) -> str | None:
    """promptfoo's one inline prompt, filled in; or else the one variable."""
    prompts = [prompts] if isinstance(prompts, str) else prompts
    if isinstance(prompts, list) and len(prompts) == 1 and "{{" in str(prompts[0]):
        return _filled(as_text(prompts[0]), variables)
    return as_text(*variables.values()) if len(variables) == 1 else None


def _filled(template: str, variables: dict[str, Any]) -> str:
    return re.sub(
        r"\{\{\s*(\w+)\s*\}\}", lambda found: as_text(variables.get(found[1], found[0])), template
    )
