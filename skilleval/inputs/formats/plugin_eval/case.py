"""Turn the folders of `claude plugin eval` into cases, and gather the suite's own settings."""

from pathlib import Path, PurePosixPath
from typing import Any

from skilleval.core.files import is_within
from skilleval.core.inputs import Suite
from skilleval.core.text import listing
from skilleval.core.values import as_text
from skilleval.inputs.cases import CaseRow
from skilleval.inputs.findings import Findings
from skilleval.inputs.formats.case_scripts import add_script
from skilleval.inputs.formats.case_tree import id_of, require_within
from skilleval.inputs.formats.interface import SuiteFile
from skilleval.inputs.formats.plugin_eval.case_files import (
    PROMPT,
    SETTINGS,
    grader_files,
    read_keys,
    read_markdown,
    read_transcript,
)
from skilleval.inputs.formats.plugin_eval.graders import GraderReader
from skilleval.inputs.formats.plugin_eval.mocks import MockReader
from skilleval.inputs.formats.plugin_eval.plugin import Plugin
from skilleval.inputs.references import CannotRun
from skilleval.inputs.templates import as_list
from skilleval.inputs.unused import is_empty, loss_from, meant_key

# These two are notes for people, and are kept with the run.
_NOTES = ("description", "expected_outcome")
_GIVEN_TO_THE_MODEL = ("append_system_prompt", "scaffold_script", "history_file", "add_dirs")
_USED = (
    *("schema_version", "name", "tags", "plugins", "prompt", "graders", "max_turns"),
    *_NOTES,
    *_GIVEN_TO_THE_MODEL,
)
_USUAL_MAX_TURNS = 10
_TOOLS_THAT_WORK = ("Bash", "Write", "Edit")


class CaseReader:
    def __init__(self, file: SuiteFile, top: Path, plugin: Plugin) -> None:
        self._file = file
        self._top = top
        self._plugin = plugin
        self._mocks = MockReader(file, top, plugin)
        self._needs_workspace = False
        self._max_turns: set[int] = set()
        # Each case that was read, with its `append_system_prompt`.
        self._system_prompts: list[tuple[CaseRow, str]] = []

    def read(self, case: Path) -> CaseRow:
        keys = read_keys(case, self._file.findings, self._top)
        _refuse_what_is_lost(keys)
        source = case / PROMPT if (case / PROMPT).is_file() else case / SETTINGS
        row = CaseRow(1, self._file.findings.about(source))
        row["id"] = self._id_of(keys, case)
        row["input"] = as_text(keys["prompt"]).strip()
        row["tags"] = [as_text(tag) for tag in as_list(keys.get("tags"))]
        row["extra"] = {key: keys[key] for key in _NOTES if key in keys}
        self._add_files(row, keys, case)
        if keys.get("history_file"):
            row["history"] = self._history_in(case / as_text(keys["history_file"]))
        mocks = self._mocks.of_case(case)
        if mocks:
            row["tools"] = {mock.name: mock.definition for mock in mocks}
        graders = GraderReader(row, case, self._file, self._plugin, mocks)
        graders.read(self._graders_of(keys, case))

        self._name_unused(keys, row)
        tools = [as_text(tool) for tool in as_list(keys.get("allowed_tools"))]
        does_work = any(word.startswith(_TOOLS_THAT_WORK) for word in " ".join(tools).split())
        if does_work or graders.needs_workspace or row.copied_files or "setup" in row:
            self._needs_workspace = True
        self._system_prompts.append((row, as_text(keys.get("append_system_prompt") or "").strip()))
        return row

    def finish(self) -> Suite:
        """Return the settings that Claude Code has for each case, and we have for a whole suite."""
        self._mocks.warn()
        if len(self._max_turns) > 1:
            message = f"Its cases differ in `max_turns`, and each gets {max(self._max_turns)}."
            self._file.findings.warn(None, message, kind="one_step_limit")
        return Suite(
            self._plugin.name,
            version="",
            cases=(),
            system=self._shared_system_prompt(),
            workspace=self._needs_workspace,
            max_steps=max(self._max_turns, default=None),
        )

    def _shared_system_prompt(self) -> str:
        """Return the one that all cases have. If they differ, each goes before its own prompt."""
        texts = {text for _, text in self._system_prompts}
        if len(texts) <= 1:
            return "".join(texts)
        moved = [(row, text) for row, text in self._system_prompts if text]
        for row, text in moved:
            row["input"] = f"{text}\n\n{row['input']}"
        message = (
            "A suite has one system prompt, so `append_system_prompt` stands before the prompt "
            f"itself in {listing([row['id'] for row, _ in moved])}."
        )
        self._file.findings.warn(None, message, kind="system_prompt_moved")
        return ""

    def _id_of(self, keys: dict[str, Any], case: Path) -> str:
        name = as_text(keys.get("name") or "").strip()
        is_taken = any(row["id"] == name for row, _ in self._system_prompts)
        return name if name and not is_taken else id_of(case, self._top)

    def _graders_of(self, keys: dict[str, Any], case: Path) -> list[dict[str, Any]]:
        graders = []
        for number, given in enumerate(as_list(keys.get("graders")), 1):
            grader = given if isinstance(given, dict) else {}
            graders.append({"name": f"grader {number}"} | grader)
        for path in grader_files(case):
            require_within(path, self._top)
            head, body = read_markdown(self._file.findings.about(path))
            if not head and path.stem.lower() == "readme":
                continue
            # The body is the pattern or the rubric, unless the front matter has that.
            body_key = "pattern" if head.get("type") == "regex" else "criteria"
            if body and head.get("type") in ("regex", "llm", "baseline"):
                head.setdefault(body_key, body)
            graders.append({"name": path.stem} | head)
        if not graders:
            raise CannotRun("it has no graders")
        return graders

    def _add_files(self, row: CaseRow, keys: dict[str, Any], case: Path) -> None:
        for given in as_list(keys.get("add_dirs")):
            path = case / as_text(given)
            require_within(path, self._top)
            if is_within(case, path) or path.resolve().name in ("graders", "mocks", "results"):
                raise CannotRun("its `add_dirs` would show the model the suite itself")
            place = PurePosixPath(as_text(given))
            leads_out = place.is_absolute() or ".." in place.parts
            row.copied_files[path.resolve().name if leads_out else str(place)] = path
        script = as_text(keys.get("scaffold_script") or "")
        if len(script.split()) > 1 and not is_within(case / script, self._top):
            # Early versions took the script itself, in place of its path.
            row["setup"] = [script]
        elif script:
            add_script(row, case / script, case, self._top)

    def _history_in(self, path: Path) -> list[dict[str, str]]:
        require_within(path, self._top)
        findings = self._file.findings
        # The model gets this file's words anyway, so a folder of fixtures may hold it.
        said = read_transcript(Findings(path, findings.errors, findings.warnings))
        if any(each.is_a_tool for each in said):
            raise CannotRun("its `history_file` has tool calls, and a history holds only words")
        history: list[dict[str, str]] = []
        for each in said:
            if history and history[-1]["role"] == each.role:
                history[-1]["content"] += f"\n\n{each.text}"
            elif each.text.strip():
                history.append({"role": each.role, "content": each.text})
        if not history or history[0]["role"] != "user" or history[-1]["role"] != "assistant":
            raise CannotRun("its `history_file` does not lead from the user to an answer")
        return history

    def _name_unused(self, keys: dict[str, Any], row: CaseRow) -> None:
        max_turns = keys.get("max_turns", _USUAL_MAX_TURNS)
        if type(max_turns) is not int or max_turns < 1:
            self._file.unused.add("max_turns", "cases")
            max_turns = _USUAL_MAX_TURNS
        self._max_turns.add(max_turns)
        for key, value in keys.items():
            if key not in _USED and not is_empty(value):
                self._file.unused.add(key, "cases", None, _USED)
                if loss := loss_from(key, value, _USED):
                    row.unchecked.append(loss)


def _refuse_what_is_lost(keys: dict[str, Any]) -> None:
    """Raise CannotRun if the model would lack something that the case was meant to give it."""
    if is_empty(keys.get("prompt")):
        raise CannotRun("it has no prompt")
    if not is_empty(keys.get("env")):
        raise CannotRun("it sets variables with `env`, and trials have no such setting")
    for key in keys:
        if meant := meant_key(key, _GIVEN_TO_THE_MODEL):
            raise CannotRun(f"`{key}` is no key, though `{meant}` is")
