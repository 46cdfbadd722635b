"""Read the files that a promptfoo test refers to with file://."""

import json
import re
from pathlib import Path
from typing import Any

from skilleval.inputs.findings import Findings
from skilleval.inputs.json_file import json_records, parse_json
from skilleval.inputs.text_file import read_text
from skilleval.inputs.tree import typed
from skilleval.inputs.yaml_file import parse_yaml

FILE = "file://"
_PROMPT_SUFFIXES = (".txt", ".md", ".j2", ".json")
_DATA_SUFFIXES = (".yaml", ".yml", ".json", ".jsonl")
# promptfoo runs or converts these, so their text is not the variable's value.
_NOT_TEXT = re.compile(
    r"\.(py|[cm]?[jt]s|pdf|png|jpe?g|gif|bmp|webp|svg|mp[34]|wav|ogg|webm|mov)(:\w+)?$", re.I
)


class CannotRun(Exception):
    """A case cannot be run as its author meant. The message says why."""


class References:
    """Reads files by their paths from the suite's folder. They must lie within `home`."""

    def __init__(self, findings: Findings, home: Path) -> None:
        self._findings = findings
        self._home = home
        self._texts: dict[Path, str] = {}

    def variable(self, reference: str) -> str:
        """Return the text that a variable gets from this file."""
        if _NOT_TEXT.search(reference):
            raise CannotRun(f"{reference} is code or media, not text")
        if reference.endswith((".yaml", ".yml")):
            return json.dumps(self.data(reference), ensure_ascii=False, separators=(",", ":"))
        return self._text(reference).strip()

    def prompts(self, reference: str) -> list[str]:
        """Return the prompts in a file. In a .txt file, a line of `---` separates them."""
        if not reference.lower().endswith(_PROMPT_SUFFIXES):
            raise CannotRun(f"the prompt {reference} is not a file of plain text")
        text = self._text(reference)
        if not reference.lower().endswith(".txt"):
            return [text]
        parts = re.split(r"^[ \t]*---[ \t]*$", text, flags=re.MULTILINE)
        return [part.strip() for part in parts if part.strip()]

    def data(self, reference: str) -> Any:
        """Return the parsed content of a YAML, JSON or JSON Lines file."""
        if not reference.lower().endswith(_DATA_SUFFIXES):
            raise CannotRun(f"{reference} is not a YAML or JSON file")
        text = self._text(reference)
        findings = self._findings.about(self._path(reference))
        if reference.lower().endswith(".jsonl"):
            return typed(list(json_records(text, findings)))
        if reference.lower().endswith(".json"):
            return parse_json(text, findings)
        return typed(parse_yaml(text, findings))

    def _text(self, reference: str) -> str:
        if "*" in reference:
            raise CannotRun(f"{reference} is a pattern, not one file")
        path = self._path(reference)
        if path.name == "SKILL.md":
            raise CannotRun(f"{reference} would give the skill to the baselines too")
        if path not in self._texts:
            self._texts[path] = read_text(self._findings.about(path))
        return self._texts[path]

    def _path(self, reference: str) -> Path:
        name = reference.removeprefix(FILE).replace("\\", "/").replace("\0", "")
        path = self._findings.path.parent / name
        # A suite from elsewhere must not send the user's other files to a provider.
        is_outside = not path.resolve().is_relative_to(self._home.resolve())
        if is_outside or path.resolve() == self._findings.path.resolve():
            message = f"The file '{name}' lies outside {self._home}, or is the suite itself."
            raise self._findings.fatal(None, message, "Move it in.")
        return path
