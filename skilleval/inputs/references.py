"""Read the files that a promptfoo test refers to with file://."""

import glob
import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from skilleval.core.errors import InputError
from skilleval.core.files import is_file, real_path
from skilleval.inputs.findings import Findings
from skilleval.inputs.git import is_ignored
from skilleval.inputs.json_file import json_records, parse_json
from skilleval.inputs.limits import MAX_CASES
from skilleval.inputs.published_shapes import home_of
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
    """A case or a check cannot be run as its author meant. The message says why."""


class References:
    """Reads files by their paths from the suite's folder. They must lie within `home`."""

    def __init__(self, findings: Findings, home: Path) -> None:
        self._findings = findings
        self._home = home
        # Beyond this folder, hidden files and those that git ignores are not read.
        self._near = home_of(findings.path).resolve()
        self._texts: dict[Path, str] = {}

    def variable(self, reference: str) -> str:
        """Return the text that a variable gets from this file."""
        if _NOT_TEXT.search(reference):
            raise CannotRun(f"{reference} is code or media, not text")
        if reference.endswith((".yaml", ".yml")):
            return json.dumps(self.data(reference), ensure_ascii=False, separators=(",", ":"))
        return self.text(reference).strip()

    def matching(self, reference: str) -> list[str]:
        """Return a reference to each file that a pattern matches, or else the reference itself."""
        name = _name_in(reference)
        fixed = re.split(r"[*?\[{]", name)[0]
        if fixed == name or "{{" in name or is_file(self.unchecked_path(reference)):
            return [reference]
        # This raises if the search would start outside the home.
        self.path(fixed[: fixed.rfind("/") + 1] or ".")
        if ".." in name[len(fixed) :].split("/"):
            raise CannotRun(f"the pattern {reference} leads upward")
        folder = self._findings.path.parent
        found: set[str] = set()
        for pattern in _without_braces(name):
            found.update(islice(_names_matching(pattern, folder), MAX_CASES))
        own = self._findings.path.resolve()
        files = [each for each in sorted(found) if (folder / each).is_file()]
        files = [each for each in files if (folder / each).resolve() != own]
        if not files:
            raise CannotRun(f"no file matches {reference}")
        return [FILE + each for each in files]

    def prompts(self, reference: str) -> list[str]:
        """Return the prompts in a file. In a .txt file, a line of `---` separates them."""
        if reference.lower().endswith((".yaml", ".yml")):
            return [json.dumps(self.data(reference), ensure_ascii=False)]
        if reference.lower().endswith(".jsonl"):
            return [line for line in self.text(reference).split("\n") if line.strip()]
        if not reference.lower().endswith(_PROMPT_SUFFIXES):
            raise CannotRun(f"the prompt {reference} is not a file of plain text")
        text = self.text(reference)
        if not reference.lower().endswith(".txt"):
            return [text]
        parts = re.split(r"^[ \t]*---[ \t]*$", text, flags=re.MULTILINE)
        return [part.strip() for part in parts if part.strip()]

    def data(self, reference: str) -> Any:
        """Return the parsed content of a YAML, JSON or JSON Lines file."""
        if not reference.lower().endswith(_DATA_SUFFIXES):
            raise CannotRun(f"{reference} is not a YAML or JSON file")
        text = self.text(reference)
        findings = self.findings_of(reference)
        if reference.lower().endswith(".jsonl"):
            return typed(list(json_records(text, findings)))
        if reference.lower().endswith(".json"):
            return parse_json(text, findings)
        return typed(parse_yaml(text, findings))

    def text(self, reference: str) -> str:
        if "*" in reference:
            raise CannotRun(f"{reference} is a pattern, not one file")
        if "{{" in reference:
            raise CannotRun(f"the path {reference} depends on a variable")
        path = self.path(reference)
        if "SKILL.md" in (path.name, real_path(path).name):
            raise CannotRun(f"{reference} would give the skill to the baselines too")
        if path not in self._texts:
            self._texts[path] = read_text(self._findings.about(path))
        return self._texts[path]

    def findings_of(self, reference: str) -> Findings:
        return self._findings.about(self.path(reference))

    def offers(self, reference: str) -> bool:
        """Tell whether this is a file of text that the suite may read. It reports no error."""
        trial = References(Findings(self._findings.path), self._home)
        with suppress(InputError, CannotRun):
            if is_file(self.unchecked_path(reference)):
                trial.text(reference)
                return True
        return False

    def unchecked_path(self, reference: str) -> Path:
        """Return where a reference leads, which may be outside the home."""
        return self._findings.path.parent / _name_in(reference)

    def path(self, reference: str) -> Path:
        name = _name_in(reference)
        path = self.unchecked_path(reference)
        # A suite from elsewhere must not send the user's other files to a provider.
        is_outside = not real_path(path).is_relative_to(self._home.resolve())
        if is_outside or real_path(path) == self._findings.path.resolve():
            message = f"The file '{name}' lies outside {self._home}, or is the suite itself."
            raise self._findings.fatal(None, message, "Move it in.")
        if not real_path(path).is_relative_to(self._near) and _is_private(path, self._home):
            message = f"The file '{name}' is hidden or ignored, and lies outside {self._near}."
            raise self._findings.fatal(None, message, "Move it in.")
        return path


def _name_in(reference: str) -> str:
    return reference.removeprefix(FILE).replace("\\", "/").replace("\0", "")


def _is_private(path: Path, home: Path) -> bool:
    real = real_path(path)
    parts = real.relative_to(home.resolve()).parts
    return real.name.startswith(".") or ".git" in parts or (real.is_file() and is_ignored(real))


def _names_matching(pattern: str, folder: Path) -> Iterator[str]:
    """Yield the paths from `folder`. As in promptfoo, `**` skips hidden folders and links."""
    found = re.fullmatch(r"(|.*?/)\*\*(?:/(.*))?", pattern, re.DOTALL)
    if found is None:
        # Unlike `Path.glob`, this leaves out hidden files.
        yield from glob.iglob(pattern, root_dir=folder)  # noqa: PTH207
        return
    starts = glob.glob(found[1], root_dir=folder) if found[1] else [""]  # noqa: PTH207
    for start in starts:
        for parent, inner, _ in os.walk(folder / start):
            inner[:] = [name for name in inner if not name.startswith(".")]
            way = Path(parent).relative_to(folder / start).parts
            for name in _names_matching(found[2] or "*", Path(parent)):
                yield start + "/".join([*way, name])


def _without_braces(pattern: str) -> list[str]:
    """Spell out one choice such as `*.{yaml,json}`."""
    choice = re.search(r"\{([^{}/]*,[^{}/]*)\}", pattern)
    if not choice:
        return [pattern]
    return [pattern.replace(choice[0], each, 1) for each in choice[1].split(",") if each != ".."]
