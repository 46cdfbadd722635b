"""Read the files of one case: prompt.md, case.yaml, graders/*.md and transcripts."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import Struct

from skilleval.core.errors import InputError
from skilleval.core.files import is_litter, is_within
from skilleval.core.values import as_text
from skilleval.inputs.findings import Findings
from skilleval.inputs.formats.case_tree import cases_in, entries_of, require_within
from skilleval.inputs.front_matter import read_front_matter
from skilleval.inputs.json_file import json_records
from skilleval.inputs.references import CannotRun
from skilleval.inputs.templates import as_list
from skilleval.inputs.text_file import read_text, text_if_readable
from skilleval.inputs.tree import typed
from skilleval.inputs.yaml_file import parse_yaml

PROMPT = "prompt.md"
SETTINGS = "case.yaml"
# With its quotes as a part of it, such a value would match nothing.
_PATTERN_KEYS = ("pattern", "input_match", "path")
# Other tools also name a file case.yaml.
_OUR_KEYS = (
    re.compile(r"^schema_version\s*:", re.MULTILINE),
    re.compile(r"^graders\s*:", re.MULTILINE),
)


def has_a_prompt(folder: Path) -> bool:
    return (folder / PROMPT).is_file() or (folder / SETTINGS).is_file()


def has_a_part_of_a_case(folder: Path) -> bool:
    """Tell a case also if its prompt is misnamed, so that it is named among those left out."""
    if has_a_prompt(folder):
        return True
    # A folder that holds cases may also keep graders for people to copy.
    return bool(grader_files(folder)) and not cases_in(folder, has_a_prompt)


def is_case(folder: Path) -> bool:
    if not has_a_prompt(folder):
        return False
    if grader_files(folder):
        return True
    text = text_if_readable(folder / SETTINGS)
    return all(key.search(text) for key in _OUR_KEYS)


def grader_files(case: Path) -> list[Path]:
    return markdown_files_in(case / "graders")


def markdown_files_in(folder: Path) -> list[Path]:
    return [file for file in entries_of(folder) if file.suffix == ".md" and not is_litter(file)]


def read_markdown(findings: Findings) -> tuple[dict[str, Any], str]:
    """Return a file's front matter and its body."""
    text = read_text(findings)
    keys, head = read_front_matter(text, findings)
    values = typed(keys)
    for key in _PATTERN_KEYS:
        if _has_kept_its_quotes(key, values.get(key), head):
            values[key] = None
    return values, text[len(head) :].strip()


def _has_kept_its_quotes(key: str, value: Any, head: str) -> bool:
    r"""Tell whether a quoted value was not valid YAML, as "\d" is not, and was kept as typed."""
    if not isinstance(value, str) or not value.startswith(('"', "'")):
        return False
    return f"{key}: {value}" in " ".join(head.split())


def read_keys(case: Path, findings: Findings, top: Path) -> dict[str, Any]:
    """Return a case's keys on one level. Those of prompt.md win over those of case.yaml."""
    keys: dict[str, Any] = {}
    if (case / SETTINGS).is_file():
        require_within(case / SETTINGS, top)
        source = findings.about(case / SETTINGS)
        tree = typed(parse_yaml(read_text(source), source)) or {}
        if not isinstance(tree, dict):
            raise source.fatal(1, "This is not a mapping of keys.", "Start with `name: ...`.")
        keys = _flattened(tree)
    if (case / PROMPT).is_file():
        require_within(case / PROMPT, top)
        head, body = read_markdown(findings.about(case / PROMPT))
        keys |= _flattened(head)
        if body:
            keys["prompt"] = body
    return keys


def _flattened(tree: dict[str, Any]) -> dict[str, Any]:
    keys = dict(tree)
    for group in ("execution", "context"):
        if isinstance(keys.get(group), dict):
            keys |= keys.pop(group)
    return keys


def plugins_named_by(case: Path) -> list[Path]:
    """Return the folders under a case's `plugins`. It never raises."""
    with suppress(InputError, CannotRun):
        names = as_list(read_keys(case, Findings(case), case).get("plugins"))
        paths = [Path(os.path.normpath(case / as_text(name))) for name in names]
        return [path for path in paths if is_within(path, path) and path.is_dir()]
    return []


class Said(Struct, frozen=True):
    """One message of a saved transcript."""

    role: str
    text: str
    # It is a call of a tool or a result, which `text` then describes.
    is_a_tool: bool = False


def read_transcript(findings: Findings) -> list[Said]:
    """Return the messages in one of Claude Code's .jsonl transcripts."""
    said = []
    for record in json_records(read_text(findings), findings):
        message = record.get("message", record)
        if not isinstance(message, dict) or message.get("role") not in ("user", "assistant"):
            continue
        # Claude Code puts a skill's text into a message of its own making.
        if record.get("isSynthetic") or record.get("isMeta"):
            continue
        for block in as_list(message.get("content")):
            if part := _said_in(block, message["role"]):
                said.append(part)
    return said


def _said_in(block: Any, role: str) -> Said | None:
    if not isinstance(block, dict):
        return Said(role, as_text(block))
    if block.get("type") == "text":
        return Said(role, as_text(block.get("text", "")))
    if block.get("type") in ("thinking", "redacted_thinking"):
        return None
    if block.get("type") == "tool_use":
        return Said(role, f"calls {block.get('name')} {as_text(block.get('input'))}", True)
    return Said("tool", as_text(block.get("content", "")), True)
