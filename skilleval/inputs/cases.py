"""Validate one case, and read the files that it names."""

import stat
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

from skilleval.core.attachments import media_type_of
from skilleval.core.contents import pack, with_mode
from skilleval.core.errors import InputError
from skilleval.core.files import read_start, real_path
from skilleval.core.inputs import Case, MetricSpec, Suite
from skilleval.core.mocks import MockTool
from skilleval.core.text import shorten
from skilleval.core.values import as_text
from skilleval.inputs.assertions import KEYS as ASSERTION_KEYS
from skilleval.inputs.assertions import ParsedAssertions
from skilleval.inputs.case_folders import CONTENTS, read_folder
from skilleval.inputs.conversation import with_conversation
from skilleval.inputs.findings import Findings
from skilleval.inputs.limits import MAX_BYTES
from skilleval.inputs.metrics import MetricReader
from skilleval.inputs.mocks import read_mocks
from skilleval.inputs.schemas import case_schema
from skilleval.inputs.setup import folder_within, read_setup
from skilleval.inputs.text_file import to_text
from skilleval.inputs.tree import Map, line_of, typed
from skilleval.inputs.unused import UnusedKeys
from skilleval.inputs.validate import Checker, is_blank

CASE_SCHEMA = case_schema({"type": "object"})


class CaseRow(Map):
    """A case from a table or a foreign format, in our own keys."""

    def __init__(self, line: int, source: Findings | None = None) -> None:
        """Give `source` if the case has a file of its own. Its paths and errors refer to that."""
        super().__init__(line)
        self.source = source
        # This maps a name in the working folder, or `.` for its top, to the file or folder to copy.
        self.copied_files: dict[str, Path] = {}
        # What the case has lost on the way. See Case.unchecked.
        self.unchecked: list[str] = []
        # The key that its `expected` came from, if only a judge can use that.
        self.reference_key: str | None = None
        # The files whose content stands in the case itself, as in core.contents.
        self.inline_files: Mapping[str, str] = {}


class CaseReader:
    def __init__(
        self,
        metrics: MetricReader,
        findings: Findings,
        suite: Suite,
        home: Path,
        unused: UnusedKeys,
        input_key: str,
    ) -> None:
        """The cases' files must lie within `home`, and errors call their input `input_key`."""
        self._metrics = metrics
        self._findings = findings
        self._suite = suite
        self._home = home
        self._unused = unused
        self._checker = Checker(CASE_SCHEMA, labels={"input": input_key})
        self._contents: dict[Path, str] = {}
        self._folders: dict[tuple[str, Path], dict[str, str]] = {}

    def read(self, tree: Any, line: int | None) -> Case | None:
        """Return the case, or add its errors to the findings and return None."""
        errors_before = len(self._findings.errors)
        if isinstance(tree, dict) and "assert" in tree and "assertions" not in tree:
            tree["assertions"] = tree.pop("assert")  # This is promptfoo's word for them.
        data = self._checker.read(tree, _describe(tree), self._findings, line)
        metrics = None
        if "metrics" in data:
            metrics = self._metrics.read(tree["metrics"], self._findings, line)
        checks = ParsedAssertions()
        if "assertions" in data:
            checks = self._metrics.assertions(
                tree["assertions"], self._findings, line, self._suite.name
            )
            metrics = self._with_assertions(metrics, checks, line)
        should_trigger = data.get("should_trigger", checks.should_trigger)
        self._name_unused(tree, checks, line)
        setup = self._suite.setup
        if "setup" in data:
            setup = read_setup(tree, self._findings, line, self._home, before=setup)
        # Mocks come before files, so that a folder which holds them is refused.
        tools = self._read_tools(tree) if "tools" in data else ()
        # A mode is in the hash, and suites from before `setup` must keep theirs.
        keeps_modes = bool(setup)
        files: dict[str, str | None] = {}
        if isinstance(tree, CaseRow):
            for name, path in tree.copied_files.items():
                files |= self._read_copy(name, path, line)
        start = None
        if "files_from" in data:
            start = folder_within(self._home, data["files_from"], self._findings, line)
        for name in data.get("files", ()):
            files |= self._read_files(name, line_of(tree, "files") or line, keeps_modes, start)
        if isinstance(tree, CaseRow):
            files |= tree.inline_files
        attach_files = data.get("attach_files", self._suite.attach_files)
        if attach_files and self._suite.environment:
            message = "A suite with an `environment` can attach no images or PDFs."
            self._findings.error(line, message, "Remove `attach_files`.")
        if len(self._findings.errors) > errors_before:
            return None
        case = Case(
            id=data["id"].strip(),
            input=data["input"],
            expected=_expected(data.get("expected")),
            stratum=data.get("stratum", "typical"),
            tags=tuple(data.get("tags", ())),
            group=data.get("group", "").strip() or None,
            metrics=metrics,
            files={name: text for name, text in files.items() if text is not None},
            tools=tools,
            critical=data.get("critical", False),
            should_trigger=should_trigger,
            expected_skill=data.get("expected_skill"),
            drafted=data.get("drafted", False),
            extra=data.get("extra", {}),
            unchecked=(*_unchecked(tree, checks, should_trigger), *data.get("left_out", ())),
            missing=tuple(name for name, text in files.items() if text is None),
            setup=setup,
            attach_files=attach_files,
            for_skills=tuple(data.get("for_skills", ())),
        )
        return with_conversation(case, data, tree, self._suite, self._findings)

    def _read_tools(self, tree: Any) -> tuple[MockTool, ...]:
        return read_mocks(tree, self._findings, self._suite.tools, self._home)

    def _with_assertions(
        self, metrics: tuple[MetricSpec, ...] | None, checks: ParsedAssertions, line: int | None
    ) -> tuple[MetricSpec, ...] | None:
        """Add a metric for the assertions to the case's own metrics, or else to the suite's."""
        spec = MetricSpec("assertions", "assertions", options={"items": checks.items})
        if not checks.items or not self._metrics.builds(spec, self._findings, line):
            return metrics
        if metrics is None:
            metrics = self._suite.metrics
        return (*metrics, spec)

    def _name_unused(self, tree: Any, checks: ParsedAssertions, line: int | None) -> None:
        for key in checks.unused:
            self._unused.add(key, "assertions", line, ASSERTION_KEYS)
        is_judged = any("check" not in item for item in checks.items)
        if isinstance(tree, CaseRow) and tree.reference_key and not is_judged:
            self._unused.add(tree.reference_key, "cases that no judge reads", line)

    def _read_files(
        self, name: str, line: int | None, keeps_modes: bool, start: Path | None
    ) -> Mapping[str, str | None]:
        """Return the file that a case names, or all of a folder. A missing file has None."""
        relative = name.replace("\\", "/").replace("\0", "")
        home = self._home.resolve()
        folders = [home, self._findings.path.parent]
        if home.parent.name == "evals":
            folders.append(home.parent.parent)  # A path may start with evals/<skill name>/.
        if start:
            folders = [start]
        paths = [real_path(folder / relative) for folder in folders]
        # A suite from elsewhere must not send the user's other files to a provider.
        if not paths[0].is_relative_to(home) or self._findings.path.resolve() in paths:
            message = f"The file '{name}' lies outside {self._home}, or is the suite itself."
            self._findings.error(line, message, "Move it in.")
            return {}
        for path in paths:
            if path.is_relative_to(home):
                with suppress(OSError, ValueError):
                    if path.is_dir():
                        return self._read_folder(name, path, line)
                    return {name: self._read_file(path, keeps_modes)}
        return {name: None}

    def _read_copy(self, name: str, given: Path, line: int | None) -> Mapping[str, str | None]:
        """Return a file or a folder under the name that the case gives it."""
        place = PurePosixPath(name.replace("\\", "/").replace("\0", ""))
        if place.is_absolute() or ".." in place.parts:
            message = f"'{shorten(name)}' is no place inside the working folder."
            self._findings.error(line, message, "Write a path such as `src/main.py`.")
            return {}
        with suppress(OSError, ValueError):
            path = real_path(given)
            is_the_suite = path == self._findings.path.resolve()
            if is_the_suite or not path.is_relative_to(self._home.resolve()):
                message = f"The file '{given}' lies outside {self._home}, or is the suite itself."
                self._findings.error(line, message, "Move it in.")
                return {}
            if path.is_dir():
                spelt = str(place) if place.parts else f".{CONTENTS}"
                return self._read_folder(spelt, path, line)
            file_name = str(place) if place.parts else path.name
            return {file_name: self._read_file(path, keeps_mode=True)}
        return {name: None}

    def _read_folder(self, name: str, path: Path, line: int | None) -> dict[str, str]:
        if (name, path) not in self._folders:
            self._folders[name, path] = read_folder(name, path, self._findings, line)
        return self._folders[name, path]

    def _read_file(self, path: Path, keeps_mode: bool) -> str:
        if path not in self._contents:
            self._contents[path] = _content_of(path, self._findings)
        if keeps_mode and path.stat().st_mode & stat.S_IXUSR:
            return with_mode(self._contents[path], executable=True)
        return self._contents[path]


def _unchecked(tree: Any, checks: ParsedAssertions, should_trigger: bool | None) -> tuple[str, ...]:
    unchecked = list(checks.unchecked)
    if checks.should_trigger != should_trigger:
        # The case's own key overrules what its assertions say of loading the skill.
        unchecked += [text for text in checks.about_loading if text not in unchecked]
    if isinstance(tree, CaseRow):
        unchecked += tree.unchecked
    return tuple(unchecked)


def _describe(tree: Any) -> str:
    """Return the words by which an error refers to this case."""
    if not isinstance(tree, dict) or is_blank(tree.get("id")):
        return "a case"
    return f"case '{shorten(as_text(tree['id']), 40)}'"


def _expected(value: Any) -> Any:
    if value is None:
        return None
    if isinstance(value, dict | list):
        return typed(value)
    return as_text(value)


def _content_of(path: Path, findings: Findings) -> str:
    """Return a file as text, or packed if it is binary. Raise ValueError if it is too large."""
    data = read_start(path, MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        message = f"'{path.name}' is over the limit of {MAX_BYTES // 10**6} MB, so it is not read."
        findings.warn(None, message, "Make it smaller.", kind="unusable_files")
        raise ValueError(path)
    if media_type_of(data):
        return pack(data)
    try:
        return to_text(data, Findings(path, warnings=findings.warnings))
    except InputError:
        return pack(data)
