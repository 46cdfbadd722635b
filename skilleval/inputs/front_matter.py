"""The head of a SKILL.md, read as leniently as agents read it."""

import re
from contextlib import suppress
from typing import Any

from skilleval.core.errors import InputError
from skilleval.inputs.findings import Findings
from skilleval.inputs.tree import Map
from skilleval.inputs.yaml_file import parse_yaml

_HEAD = re.compile(r"\s*---[ \t]*\n(.*?\n)??---[ \t]*(?:\n|\Z)", re.DOTALL)
_ENTRY = re.compile(r"^([A-Za-z][\w-]*):(.*(?:\n(?![A-Za-z][\w-]*:).*)*)", re.MULTILINE)


def read_front_matter(source: str, findings: Findings) -> tuple[dict[str, Any], str]:
    """Its keys, and its text with the two fences."""
    if not (found := _HEAD.match(source)):
        return {}, ""
    text = "\n" * source.count("\n", 0, max(found.start(1), 0)) + (found[1] or "")
    if (tree := _parsed(text, findings)) is not None:
        return tree, found[0]
    # Key by key, so that one unquoted colon spoils nothing else.
    keys: dict[str, Any] = {}
    for entry in _ENTRY.finditer(text):
        line = text.count("\n", 0, entry.start()) + 1
        if entry[1] in keys:
            findings.error(line, f"Duplicate key '{entry[1]}'.", "Remove one.")
        if (alone := _parsed(entry[0], Findings(findings.path))) is None:
            message = f"`{entry[1]}` is not valid YAML, and was read as plain text."
            findings.warn(line, message, "Put it in quotes: not every agent is as lenient.")
        keys[entry[1]] = " ".join(entry[2].split()) if alone is None else alone.get(entry[1])
    return keys, found[0]


def _parsed(text: str, findings: Findings) -> Map | None:
    trial = Findings(findings.path)
    with suppress(InputError):
        tree = parse_yaml(text, trial)
        if isinstance(tree, Map) and not trial.errors:
            findings.warnings += trial.warnings
            return tree
    return None
