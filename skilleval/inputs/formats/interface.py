"""What a suite format is given, and what it hands back."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

from msgspec import Struct

from skilleval.core.inputs import Suite
from skilleval.inputs.findings import Findings
from skilleval.inputs.json_file import parse_json
from skilleval.inputs.metrics import MetricReader
from skilleval.inputs.text_file import read_text
from skilleval.inputs.tree import Map
from skilleval.inputs.unused import UnusedKeys
from skilleval.inputs.yaml_file import parse_yaml


@dataclass
class SuiteFile:
    """A file, or a folder of cases, to be read as a suite. A file is parsed once, on demand."""

    findings: Findings
    metrics: MetricReader
    # A format adds each key that takes no effect, and one warning then names them all.
    unused: UnusedKeys = field(default_factory=UnusedKeys)

    @property
    def path(self) -> Path:
        return self.findings.path

    @cached_property
    def text(self) -> str:
        return read_text(self.findings)

    @cached_property
    def tree(self) -> Any:
        """Return the file's JSON or YAML. Raise InputError if it is empty, or is a skill."""
        if self.path.suffix.lower() != ".json":
            tree = parse_yaml(self.text, self.findings)
        elif self.text.strip():
            tree = parse_json(self.text, self.findings) or []
        else:
            tree = []
        if tree is None:
            fix = "`skilleval init` writes a starter."
            raise self.findings.fatal(1, "The suite is empty.", fix)
        if _is_skill(tree):
            fix = "The suite comes second, after the skill."
            raise self.findings.fatal(1, "This is a skill, not a suite.", fix)
        return tree


def _is_skill(tree: Any) -> bool:
    if not isinstance(tree, Map) or "cases" in tree:
        return False
    return "sections" in tree or "instructions" in tree


class Translation(Struct, frozen=True):
    """A suite in our own keys. `load_suite` validates its cases, and computes its hash."""

    # The suite's own settings, with no cases yet.
    suite: Suite
    # One mapping for each case, with the keys of `schemas.case_schema`.
    rows: list[Any]
    # The findings of the file in which the cases stand.
    source: Findings
    # The folder that the cases' files must lie within.
    home: Path
    # The line at which the cases start.
    line: int | None = None
    # The format's own word for a case's `input`, which errors then use.
    input_key: str = "input"
    # If true, a case that no metric can score is an error. Otherwise it is let through.
    requires_metrics: bool = True
    # If true, `check` only warns of a file with no cases.
    may_be_empty: bool = False
    # The cases that were left out because they cannot be run, and the reasons.
    why_skipped: str = ""
    # How many they are. Reports give that number beside their verdict.
    skipped: int = 0


class SuiteFormat(Protocol):
    """A format is a module with this constant and these two functions."""

    # Patterns such as `*.qa`. A file that matches is taken for a suite, and is found in folders.
    FILE_NAMES: tuple[str, ...]

    def claims(self, file: SuiteFile) -> bool:
        """Tell whether the file is written in this format."""

    def translate(self, file: SuiteFile) -> Translation:
        """Put the file into our own keys, and add what is wrong with it to its findings."""


class Layout(Protocol):
    """Another tool's format also says where its suites lie, and what each is about."""

    def suite_marked_by(self, file: Path) -> Path | None:
        """Return the suite that this file shows to be there: the file, or a folder of cases.

        Every file of a repository is passed in, so look at its name before you read it.
        """

    def subjects_of(self, suite: Path) -> list[Path]:
        """Return what the suite tests by the format's own convention, and never raise.

        Each is a SKILL.md, or the folder of a plugin whose skills are tested together.
        """
