"""Turn a case's graders into its assertions, and into what it says of loading a skill."""

import math
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from skilleval.core.contents import cut, git_folder_of
from skilleval.core.files import is_within
from skilleval.core.patterns import PatternTooSlow, search
from skilleval.core.text import shorten
from skilleval.core.values import as_text
from skilleval.inputs.cases import CaseRow
from skilleval.inputs.dialects import Untranslatable, javascript
from skilleval.inputs.formats.interface import SuiteFile
from skilleval.inputs.formats.plugin_eval.case_files import read_transcript
from skilleval.inputs.formats.plugin_eval.mocks import Mock
from skilleval.inputs.formats.plugin_eval.plugin import Plugin
from skilleval.inputs.references import CannotRun

Grader = dict[str, Any]

_SHARED_KEYS = ("name", "type", "weight", "arm")
_KEYS = {
    "regex": ("pattern", "flags", "match", "target"),
    "tool_used": ("tool", "input_match", "min", "max"),
    "tool_order": ("before", "after"),
    "file_exists": ("path", "exists"),
    "llm": ("criteria", "focus"),
    "baseline": ("baseline_file", "criteria"),
}
# Of Claude Code's own tools, a trial can have only these.
_TOOLS = ("Bash", "Read", "Write", "Edit", "Glob", "Grep")
_FOCUS = {
    "last_message": "Grade this on the answer alone.",
    "trace": "Grade this on the actions and the answer.",
    "files": "Grade this on the names of the new files alone.",
    "mock_calls": "Grade this on the calls of the task's own tools, and on their results.",
}
_WILDCARDS = {"**/": r"(?:.*/)?", "**": ".*", "*": r"[^/\n]*", "?": r"[^/\n]"}
_OF_THE_PLUGIN = re.compile(r"SKILL|references?\\?/|skills\\?/|PLUGIN_ROOT")
# A trace has these only from the plugin, or from a part of Claude Code that no trial has.
_NOT_IN_OUR_TRACE = re.compile(
    r"\bSkill\b|skills?\\*\"|Launching skill|for this skill|SKILL\\*\.md|hook_|subagent_type"
    r"|\"(Agent|Task|WebFetch|WebSearch|AskUserQuestion)\\*\""
)
_ASKS_FOR_LOADING = re.compile(
    r"\b(invok|load|activat|trigger|call|us)(e[sd]?|s|ing)? (the|a|any|this) (\S+ )?skill\b(?!['’])"
    r"|\bskill (\S+ )?(is|was) (not |never )?(invoked|loaded|activated|triggered|used)\b"
    r"|\bskill`? (tool|call)\b|\bskill (fire|trigger)(s|e?d)\b|\bSKILL\.md",
    re.IGNORECASE,
)
_NO_TEXT = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".pdf")
_LONGEST_MESSAGE = 4000
_LONGEST_BASELINE = 40_000


class GraderReader:
    """Reads the graders of one case into its row."""

    def __init__(
        self, row: CaseRow, case: Path, file: SuiteFile, plugin: Plugin, mocks: list[Mock]
    ) -> None:
        self.needs_workspace = False
        self._row = row
        self._case = case
        self._file = file
        self._plugin = plugin
        self._mocks = mocks

    def read(self, graders: list[Grader]) -> None:
        assertions = []
        for grader in graders:
            try:
                if assertion := self._assertion(grader):
                    assertions.append(assertion)
            except (CannotRun, Untranslatable, PatternTooSlow) as reason:
                self._row.unchecked.append(f"{shorten(as_text(grader['name']))}: {reason}")
        if self._row.get("should_trigger") is False:
            self._row["stratum"] = "irrelevant"
        if assertions:
            self._row["assertions"] = assertions + self._guards()

    def _guards(self) -> list[dict[str, Any]]:
        """Claude Code gives 0 to a run in which a call is not as its mock expects."""
        return [
            {
                "text": f"Each call of {mock.name} has the arguments that its mock expects.",
                "metric": {"type": "claude_calls", "tool": mock.name, "expect": mock.expect},
                "required": True,
            }
            for mock in self._mocks
            if mock.expect
        ]

    def _assertion(self, grader: Grader) -> dict[str, Any] | None:
        kind = _text(grader, "type")
        if kind not in _KEYS:
            raise CannotRun(f"its type is not known ({shorten(kind)})")
        known = (*_SHARED_KEYS, *_KEYS[kind])
        if unknown := [key for key in grader if key not in known]:
            self._file.unused.add(unknown[0], "graders", None, known)
            raise CannotRun(f"`{shorten(unknown[0])}` is no key of it")
        weight = grader.get("weight", 1)
        if isinstance(weight, bool) or not isinstance(weight, int | float):
            raise CannotRun("its `weight` is no number")
        if not 0 < weight < math.inf:
            raise CannotRun("its `weight` is not above 0")
        if kind == "tool_used" and grader.get("tool") == "Skill":
            self._note_loading(grader)
            return None
        if grader.get("arm", "both") != "both":
            raise CannotRun("it is not meant for the arm without the plugin")
        if kind in ("llm", "baseline"):
            judged = self._judged(grader) if kind == "llm" else self._against_baseline(grader)
            return {"text": f"{grader['name']}: {judged}", "weight": weight}
        readers: dict[str, Callable[[Grader], dict[str, Any]]] = {
            "regex": self._regex,
            "tool_used": self._tool_used,
            "tool_order": self._tool_order,
            "file_exists": self._file_exists,
        }
        return {"text": as_text(grader["name"]), "weight": weight} | readers[kind](grader)

    def _note_loading(self, grader: Grader) -> None:
        least, most = _bounds(grader)
        skills = self._plugin.skills
        named = skills
        if "input_match" in grader:
            pattern = javascript.to_python(_text(grader, "input_match"))
            named = [skill for skill in skills if self._is_named(skill, pattern)]
        if skills and not named:
            raise CannotRun("it is about loading something that is none of the plugin's skills")
        loads = least > 0
        if least > 1 or (not loads and most != 0):
            raise CannotRun("it counts how often a skill is loaded")
        if not loads and named != skills:
            raise CannotRun("it forbids only some of the plugin's skills")
        wanted = named[0] if loads and len(named) == 1 < len(skills) else None
        earlier = self._row.setdefault("should_trigger", loads)
        if earlier != loads or (wanted and self._row.get("expected_skill", wanted) != wanted):
            raise CannotRun("a case can expect only one skill to be loaded, or none")
        if wanted:
            self._row["expected_skill"] = wanted

    def _is_named(self, skill: str, pattern: str) -> bool:
        names = (skill, f"{self._plugin.name}:{skill}")
        return any(search(pattern, f'{{"skill":"{name}"}}') for name in names)

    def _regex(self, grader: Grader) -> dict[str, Any]:
        written = _text(grader, "pattern")
        pattern = javascript.to_python(written, as_text(grader.get("flags") or ""))
        match = as_text(grader.get("match", "contains"))
        target, path = _part_read(grader.get("target"))
        if match == "contains":
            counts = {}
        elif match == "not_contains":
            counts = {"min": 0, "max": 0}
        elif found := re.fullmatch(r"count: ?([0-9]{1,9})", match):
            counts = {"min": int(found[1]), "max": int(found[1])}
        else:
            raise CannotRun(f"its `match` is not known ({shorten(match)})")
        if target == "last_message" and not counts.get("max"):
            metric = {"type": "regex", "pattern": pattern, "verbatim": True}
            return {"metric": metric, "negate": bool(counts)}
        if target == "trace" and (counts.get("max") or _NOT_IN_OUR_TRACE.search(written)):
            raise CannotRun("it depends on what only Claude Code's own trace holds")
        if target == "mock_calls" and not self._mocks:
            raise CannotRun("it reads the calls of mocks, and the case has none")
        options = {"type": "claude_text", "target": target, "pattern": pattern, **counts}
        if path:
            options["path"] = path
        if target in ("trace", "mock_calls") and self._mocks:
            options["names"] = {mock.name: mock.full_name for mock in self._mocks}
        self.needs_workspace |= target in ("file", "files")
        return {"metric": options}

    def _file_exists(self, grader: Grader) -> dict[str, Any]:
        exists = grader.get("exists", True)
        if not isinstance(exists, bool):
            raise CannotRun("its `exists` is neither true nor false")
        parts = re.split(r"(\*\*/|\*\*|\*|\?)", _text(grader, "path"))
        glob = "".join(_WILDCARDS.get(part) or re.escape(part) for part in parts)
        self.needs_workspace = True
        metric = {"type": "claude_text", "target": "files", "pattern": f"(?m)^{glob}$"}
        return {"metric": metric if exists else metric | {"min": 0, "max": 0}}

    def _tool_used(self, grader: Grader) -> dict[str, Any]:
        least, most = _bounds(grader)
        if least == 0 and most is None:
            raise CannotRun("anything would pass it")
        metric = {"type": "claude_calls", **self._call(grader, is_wanted=least > 0), "min": least}
        return {"metric": metric if most is None else metric | {"max": most}}

    def _tool_order(self, grader: Grader) -> dict[str, Any]:
        first, then = (self._call(grader.get(key), is_wanted=True) for key in ("before", "after"))
        return {"metric": {"type": "claude_calls", **first, "before": then}}

    def _call(self, given: Any, is_wanted: bool) -> dict[str, str]:
        """Return the tool that a grader names, and the pattern for its input."""
        keys = given if isinstance(given, dict) else {"tool": given}
        if "type" not in keys and keys.keys() - {"tool", "input_match"}:
            raise CannotRun("a call in it has other keys than `tool` and `input_match`")
        tool = _text(keys, "tool")
        written = _text(keys, "input_match") if "input_match" in keys else ""
        mocked = [mock.name for mock in self._mocks if mock.is_called(tool)]
        if tool == "Skill":
            raise CannotRun("only the arm with the skill can load it")
        if not mocked and tool not in _TOOLS:
            raise CannotRun(f"no trial has the tool {shorten(tool, 80)}")
        has_files = bool(self._row.copied_files) or "setup" in self._row
        if tool == "Read" and (_OF_THE_PLUGIN.search(written) or (is_wanted and not has_files)):
            raise CannotRun("it is about reading the plugin's own files")
        self.needs_workspace |= not mocked
        call = {"tool": mocked[0] if mocked else tool}
        return call | {"pattern": javascript.to_python(written)} if written else call

    def _judged(self, grader: Grader) -> str:
        criteria = _text(grader, "criteria").strip()
        focus, path = _part_read(grader.get("focus"))
        if focus == "trace" and _ASKS_FOR_LOADING.search(criteria):
            raise CannotRun("it asks whether a skill was loaded, which the judge is not told")
        if path.lower().endswith(_NO_TEXT):
            raise CannotRun("the judge is not shown images that the agent made")
        if git_folder_of(path):
            raise CannotRun("the judge is not shown files under .git")
        self.needs_workspace |= focus in ("file", "files")
        if path:
            return f"{criteria}\n\nGrade this on the file {path} alone. It fails without that file."
        return f"{criteria}\n\n{_FOCUS[focus]}"

    def _against_baseline(self, grader: Grader) -> str:
        criteria = _text(grader, "criteria").strip()
        name = _text(grader, "baseline_file")
        if not is_within(self._case / name, self._case):
            raise CannotRun("its `baseline_file` is not in the case's folder")
        said = read_transcript(self._file.findings.about(self._case / name))
        if not said:
            raise CannotRun("its `baseline_file` holds no messages")
        lines = "\n".join(f"{each.role}: {cut(each.text, _LONGEST_MESSAGE)}" for each in said)
        run = f"The baseline run {name}:\n{cut(lines, _LONGEST_BASELINE)}\n"
        if run not in self._row.get("expected", ""):
            self._row["expected"] = self._row.get("expected", "") + run
        return f"It does at least as well as the reference's baseline run {name} on: {criteria}"


def _text(keys: dict[str, Any], key: str) -> str:
    value = keys.get(key)
    if value is None or isinstance(value, dict | list) or value == "":
        raise CannotRun(f"its `{key}` is missing, or is no text")
    return as_text(value)


def _bounds(grader: Grader) -> tuple[int, int | None]:
    least = grader.get("min", 1)
    most = grader.get("max")
    given = [least] if most is None else [least, most]
    if any(type(each) is not int or each < 0 for each in given):
        raise CannotRun("its `min` or `max` is no whole number")
    if most is not None and least > most:
        raise CannotRun("nothing can pass it, since `min` is 1 unless it is set, and `max` is less")
    return least, most


def _part_read(given: Any) -> tuple[str, str]:
    """Return what a grader looks at, and the path if that is a file."""
    if isinstance(given, dict) and given.keys() == {"source", "path"} and given["source"] == "file":
        return "file", _text(given, "path")
    part = "last_message" if given is None else as_text(given)
    if part not in _FOCUS:
        raise CannotRun(f"it looks at something that is not known ({shorten(part)})")
    return part, ""
