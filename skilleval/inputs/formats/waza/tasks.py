"""Turn one of waza's tasks into a case."""

import posixpath
from pathlib import Path

from skilleval.core.files import is_within
from skilleval.inputs.cases import CaseRow
from skilleval.inputs.formats.interface import SuiteFile
from skilleval.inputs.formats.waza.checks import left_out, place_of
from skilleval.inputs.formats.waza.graders import Grader, read_graders
from skilleval.inputs.formats.waza.output_graders import contains
from skilleval.inputs.formats.waza.values import Keys
from skilleval.inputs.references import CannotRun
from skilleval.inputs.text_file import read_text
from skilleval.inputs.unused import loss_from, meant_key

# waza's own templates tag the tasks that the skill should leave alone like this.
_NEGATIVE_TAGS = {"anti-trigger", "negative-trigger", "should-not-trigger"}
# A task with one of these keys would not get what its author meant it to.
_CANNOT_BE_GIVEN = ("mcp_mocks", "command_mocks", "repos", "workdir", "instruction_files")
# waza reads these keys of `expected`, and does nothing with them.
_NEVER_GRADED = ("outcomes", "tool_calls", "behavior")


class TaskReader:
    def __init__(self, file: SuiteFile, spec: Keys) -> None:
        self._file = file
        self._home = file.path.parent
        self._skill = spec.text("skill")
        self._shared_graders = read_graders(spec, file, self._skill)
        self._lost_graders = [f"`{key}`" for key in spec.rest() if meant_key(key, ["graders"])]

    def row(self, task: Keys, case_id: str) -> CaseRow:
        if task.flag("enabled") is False:
            raise CannotRun("it has `enabled: false`")
        inputs = task.part("inputs")
        inputs.take_from(task, ["prompt"])
        for key in _CANNOT_BE_GIVEN:
            if task.has(key) or inputs.has(key):
                raise CannotRun(f"it needs `{key}`")
        row = CaseRow(task.line, task.findings)
        row.update(id=case_id, input=self._prompt(inputs), tags=task.texts("tags"))
        if task.flag("golden"):
            row["critical"] = True
        _add_conversation(inputs, row, self._file)
        self._add_files(task, inputs, row)
        self._add_checks(task, row)
        task.skip(["description"])
        row.unchecked += _losses(task, ["graders", "expected"])
        row.unchecked += _losses(inputs, ["files", "follow_up_prompts", "responder"])
        row.unchecked += self._lost_graders
        task.name_rest(self._file.unused, "tasks")
        inputs.name_rest(self._file.unused, "`inputs`")
        return row

    def _prompt(self, inputs: Keys) -> str:
        if inputs.has("prompt"):
            return inputs.text("prompt")
        name = inputs.text("prompt_file")
        if not name:
            # waza's template has such a task, and providers refuse an empty message.
            raise CannotRun("its `prompt` is empty")
        path = inputs.findings.path.parent / name
        if not is_within(path, self._home):
            raise CannotRun(f"its `prompt_file` {name} is not in the suite's folder")
        return read_text(inputs.findings.about(path))

    def _add_files(self, task: Keys, inputs: Keys, row: CaseRow) -> None:
        fixtures = self._home / "fixtures"
        if written := task.text("context_dir"):
            place = place_of(written, self._home)
            if place is None:
                raise CannotRun(f"its `context_dir` {written} is not in the suite's folder")
            fixtures = self._home / place.name
        context = inputs.raw("context")
        if isinstance(context, dict) and "fixture" in context:
            name = inputs.part("context").text("fixture")
            path = self._home / name
            row.copied_files["." if is_within(path, self._home) else name] = path
        if context is not None and not (isinstance(context, dict) and set(context) == {"fixture"}):
            self._file.unused.add("context", "`inputs`, which waza does not show a model either")
        inline = {}
        for item in inputs.items("files"):
            entry = Keys(item if isinstance(item, dict) else {"path": item}, task.findings)
            name = posixpath.normpath(entry.text("path"))
            if name.startswith(("/", "../")) or name in (".", "..") or "\0" in name:
                raise CannotRun(f"the path '{name}' of one of its files is not allowed")
            if content := entry.text("content"):
                inline[name] = content
            else:
                row.copied_files[name] = self._fixture(name, fixtures)
            entry.name_rest(self._file.unused, "`files`")
        row.inline_files = inline

    def _fixture(self, name: str, fixtures: Path) -> Path:
        """Some suites are run with --context-dir, and so write fixtures/ into each path."""
        is_spelt_out = name.startswith("fixtures/") and not is_within(fixtures / name, self._home)
        return self._home / name if is_spelt_out else fixtures / name

    def _add_checks(self, task: Keys, row: CaseRow) -> None:
        graders = self._graders(task)
        says = [grader.should_trigger for grader in graders]
        if _NEGATIVE_TAGS & set(row["tags"]):
            says.insert(0, False)
        if isinstance(task.raw("expected"), str):
            self._file.unused.add("expected", "tasks, where it is a sentence")
        else:
            expected = task.part("expected")
            says.append(expected.flag("should_trigger"))
            graders += self._expectations(expected)
        # A task's own word comes last, and outweighs that of a grader for all tasks.
        if said := [each for each in says if each is not None]:
            row["should_trigger"] = said[-1]
        for grader in graders:
            if grader.expected_skill:
                row["expected_skill"] = grader.expected_skill
            row.unchecked += grader.unchecked()
        if assertions := [each for grader in graders for each in grader.assertions()]:
            row["assertions"] = assertions
        row.unchecked += ["a checkpoint between turns" for _ in task.items("checkpoints")]

    def _graders(self, task: Keys) -> list[Grader]:
        """Return the suite's graders and the task's. Of two with one name, waza keeps the last."""
        graders: dict[str | int, Grader] = {}
        own = read_graders(task, self._file, self._skill)
        for number, (name, grader) in enumerate([*self._shared_graders, *own]):
            if name in graders:
                self._file.unused.add(name, "graders that a later one of that name replaces")
            graders[name or number] = grader
        return list(graders.values())

    def _expectations(self, expected: Keys) -> list[Grader]:
        """Return the graders that waza makes of a task's `expected`, each with a weight of 1."""
        graders = []
        for key, mode in (("output_contains", "all"), ("output_not_contains", "none")):
            checks = [contains([text], mode) for text in expected.texts(key)]
            graders.append(Grader(key, checks=checks))
        if texts := expected.texts("output_contains_any"):
            graders.append(Grader("output_contains_any", checks=[contains(texts, "any")]))
        for key in expected.rest():
            if key in _NEVER_GRADED:
                self._file.unused.add(key, "`expected`, which waza does not grade either")
            else:
                graders.append(Grader("expected", checks=[left_out(f"`{key}`", "it is not known")]))
        return graders


def _losses(owner: Keys, known: list[str]) -> list[str]:
    """Name the unknown keys that seem to hold a check or an input, such as a misspelt one."""
    losses = []
    for key in owner.rest():
        if meant := meant_key(key, known):
            losses.append(f"`{key}`, which may be a misspelt `{meant}`")
        elif loss := loss_from(key, owner.peek(key)):
            losses.append(loss)
    return losses


def _add_conversation(inputs: Keys, row: CaseRow, file: SuiteFile) -> None:
    turns = inputs.texts("follow_up_prompts")
    if turns:
        row["turns"] = turns
    if not inputs.has("responder"):
        return
    responder = inputs.part("responder")
    row["user"] = responder.text("instructions")
    if replies := responder.number("max_followups"):
        row["max_turns"] = 1 + len(turns) + int(replies)
    responder.name_rest(file.unused, "`responder`")
