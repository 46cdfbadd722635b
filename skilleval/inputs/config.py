"""Defaults for flags, from skilleval.toml or from [tool.skilleval] in pyproject.toml."""

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from skilleval.core.schema import record
from skilleval.core.settings import OPTIONS, Settings, type_of
from skilleval.inputs.findings import Findings
from skilleval.inputs.text_file import read_text
from skilleval.inputs.tree import Map
from skilleval.inputs.validate import Checker

_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean"}


def load_defaults(start: Path) -> dict[str, Any]:
    """From the nearest folder at or above `start` that has any, within one git repository."""
    for folder in (start, *start.parents):
        for name in ("skilleval.toml", "pyproject.toml"):
            if (folder / name).is_file() and (found := _read(Findings(folder / name))) is not None:
                return {
                    key: folder / Path(value).expanduser() if OPTIONS[key].is_path else value
                    for key, value in found.items()
                }
        if (folder / ".git").exists():
            break
    return {}


def settings_from(defaults: Mapping[str, Any], flags: Mapping[str, Any]) -> Settings:
    """Lay the flags that were typed over a file's defaults."""
    kept = dict(defaults)
    if flags.get("agent", kept.get("agent")) != kept.get("agent"):
        # They were written for another way to run.
        for name in ("model", "api_base", "api_key_env", "agent_command"):
            kept.pop(name, None)
    return Settings(**{**kept, **flags})


def _read(findings: Findings) -> dict[str, Any] | None:
    text, shared = read_text(findings), findings.path.name == "pyproject.toml"
    if shared and "skilleval" not in text:
        return None
    try:
        document = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise findings.fatal(None, f"This is not valid TOML: {error}.") from None
    tools = document.get("tool")
    table = tools.get("skilleval") if isinstance(tools, dict) else None
    if not isinstance(table, dict):
        if shared:
            return None
        table = document
    tree, start = Map(1), max(text.find("[tool.skilleval]"), 0)
    for key, value in table.items():
        name = key.replace("-", "_")
        tree[name] = value if isinstance(value, str | float | int) else [str(value)]
        if found := re.compile(rf"^[ \t]*{re.escape(key)}\b", re.MULTILINE).search(text, start):
            tree.lines[name] = text.count("\n", 0, found.start()) + 1
    kinds = {name: {"type": _TYPES[type_of(name)]} for name in OPTIONS}
    values = Checker(record(**kinds)).read(tree, "the settings", findings)
    for name in values:
        if OPTIONS[name].flag_only:
            message = f"`{name}` cannot stand in a file."
            findings.error(tree.lines.get(name), message, "Give it as a flag.")
    findings.raise_errors()
    return values
