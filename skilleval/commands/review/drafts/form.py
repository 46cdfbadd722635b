"""Turn a case into a short YAML text that a person edits, and read that text back."""

from pathlib import Path
from typing import Any

import yaml

from skilleval.core.errors import InputError
from skilleval.inputs.findings import Findings
from skilleval.inputs.table_file import column_name
from skilleval.inputs.tree import typed
from skilleval.inputs.yaml_file import parse_yaml

_HEAD = (
    "# Edit the case, then save and close this file. The case stays a draft until you accept it.\n"
)
_LONGEST_WORD = 40
_NO_WRAPPING = 10**9


class _Dumper(yaml.SafeDumper):
    """Writes sentences as blocks, in which a colon, a quote or a # is only text."""


def _represent_text(dumper: _Dumper, text: str) -> yaml.ScalarNode:
    is_word = text.replace("-", "_").isidentifier() and len(text) <= _LONGEST_WORD
    style = None if is_word else "|"
    if not text or "\x85" in text:
        style = '"'
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _represent_text)
_Dumper.add_multi_representer(float, lambda dumper, number: dumper.represent_float(float(number)))


def form_of(entry: dict[str, Any]) -> str:
    shown = {key: value for key, value in entry.items() if not _is_the_mark(key)}
    text = yaml.dump(shown, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=_NO_WRAPPING)
    return _HEAD + text


def entry_in(form: str, old: dict[str, Any]) -> dict[str, Any]:
    """Return the case that the form holds, with its mark. Raise InputError if it holds none."""
    findings = Findings(Path("your edit"))
    entry = typed(parse_yaml(form, findings))
    # Text that YAML took for a comment would be lost.
    findings.errors += findings.warnings
    findings.raise_errors()
    if not isinstance(entry, dict) or not entry:
        raise InputError("The edit holds no case. To remove the case, drop it.")
    return entry | {key: value for key, value in old.items() if _is_the_mark(key)}


def _is_the_mark(key: str) -> bool:
    return column_name(key) == "drafted"
