"""Gather the tasks and the trigger tests of a suite, and read its settings."""

import re
from collections.abc import Iterator
from contextlib import suppress
from glob import glob
from pathlib import Path

from skilleval.core.errors import InputError
from skilleval.core.files import is_litter, is_within
from skilleval.core.inputs import Suite
from skilleval.core.records import replace
from skilleval.core.text import listing
from skilleval.inputs.cases import CaseRow
from skilleval.inputs.findings import Findings
from skilleval.inputs.formats.interface import SuiteFile, Translation
from skilleval.inputs.formats.waza.checks import text_at
from skilleval.inputs.formats.waza.layout import TRIGGER_TESTS
from skilleval.inputs.formats.waza.tasks import TaskReader
from skilleval.inputs.formats.waza.values import Keys
from skilleval.inputs.mcp_servers import from_copilot, read_servers
from skilleval.inputs.references import CannotRun
from skilleval.inputs.skipped import SkippedCases
from skilleval.inputs.table_file import column_name, read_table
from skilleval.inputs.text_file import read_text
from skilleval.inputs.tree import Map
from skilleval.inputs.yaml_file import parse_yaml

_VARIABLE = re.compile(r"\{\{\s*\.(?:Vars\.(\w+)|(TaskName))\s*\}\}")
_ON_THE_WORKSPACE = ("file", "any_file", "waza_program", "waza_calls")
# These say how waza carries out a run, and hold no part of a case.
_RUN_SETTINGS = (
    *("model", "judge_model", "executor", "trials_per_task", "max_attempts"),
    *("timeout_seconds", "parallel", "workers", "max_workers", "fail_fast"),
    "inject_skill_body",
)


def read_suite(file: SuiteFile) -> Translation:
    spec = Keys(file.tree, file.findings)
    config = spec.part("config")
    skill = spec.text("skill")
    suite = Suite(
        spec.text("name") or skill or file.path.stem,
        spec.text("version"),
        cases=(),
        written_for=(skill,) if skill else (),
    )
    skipped = SkippedCases()
    rows = _task_rows(file, spec, skipped)
    suite = _with_instructions(suite, config, rows, file)
    if isinstance(servers := config.raw("mcp_servers"), dict):
        servers = {name: from_copilot(server) for name, server in servers.items()}
        suite = replace(suite, mcp_servers=read_servers({"mcp_servers": servers}, file.findings))
    suite = replace(suite, workspace=any(map(_needs_a_workspace, rows)))
    rows += _trigger_rows(file, spec)
    _warn_of_hooks(spec)
    _name_settings(spec, config, file)
    skipped.warn(file.findings)
    return Translation(
        suite,
        rows,
        source=file.findings,
        home=file.path.parent,
        input_key="prompt",
        requires_metrics=False,
        may_be_empty=True,
        why_skipped=skipped.reasons,
        skipped=skipped.total,
    )


def _name_settings(spec: Keys, config: Keys, file: SuiteFile) -> None:
    """Name the keys without effect. Those that nearly every suite has get one short sentence."""
    if spec.has("metrics") or any(map(config.has, _RUN_SETTINGS)):
        message = "Flags set the model, trials, delivery and limits, not `config` or `metrics`."
        file.findings.warn(None, message, kind="settings_from_flags")
    config.skip(_RUN_SETTINGS)
    spec.skip(["description", "schemaVersion", "metrics"])
    spec.name_rest(file.unused, "the suite")
    config.name_rest(file.unused, "`config`")


def _task_rows(file: SuiteFile, spec: Keys, skipped: SkippedCases) -> list[CaseRow]:
    reader = TaskReader(file, spec)
    inputs = spec.part("inputs")
    variables = {column_name(key): inputs.text(key) for key in inputs.rest()}
    lacking = [key for key in ("mcp_mocks", "command_mocks") if spec.raw(key)]
    rows = []
    tasks = _csv_tasks(file, spec) if spec.has("tasks_from") else _tasks(file, spec, skipped)
    for task, columns in tasks:
        name = task.text("name")
        case_id = task.text("id") or name or task.findings.path.stem
        try:
            if lacking:
                raise CannotRun(f"the suite needs `{lacking[0]}`")
            row = reader.row(task, case_id)
            row["input"] = _filled(row["input"], variables | columns, name or case_id)
            rows.append(row)
        except CannotRun as error:
            skipped.add(case_id, error)
            if task.flag("golden") and task.flag("enabled") is not False:
                message = f"A golden task cannot be run: {error}."
                task.findings.error(task.line, message, "Rewrite it, or remove its `golden`.")
    return rows


def _filled(prompt: str, variables: dict[str, str], task_name: str) -> str:
    def value_of(found: re.Match[str]) -> str:
        if found[2]:
            return task_name
        if column_name(found[1]) not in variables:
            raise CannotRun(f"nothing gives a value to {found[0]}")
        return variables[column_name(found[1])]

    # Other braces may be part of the question, as in one about a Helm chart.
    rest = _VARIABLE.sub("", prompt)
    if other := re.search(
        r"\{\{[^{}]*\.(Vars|JobID|Timestamp|Iteration|Attempt)\b[^{}]*\}\}", rest
    ):
        raise CannotRun(f"its prompt has the template {other[0]}")
    return _VARIABLE.sub(value_of, prompt)


def _tasks(
    file: SuiteFile, spec: Keys, skipped: SkippedCases
) -> Iterator[tuple[Keys, dict[str, str]]]:
    seen: set[Path] = set()
    for entry in spec.items("tasks"):
        # waza's first version wrote `- include: tasks/*.yaml`, and also took whole tasks here.
        if isinstance(entry, dict) and "include" not in entry:
            yield Keys(entry, file.findings), {}
            continue
        pattern = str(entry["include"] if isinstance(entry, dict) else entry)
        paths = _files_matching(pattern, file.findings)
        if not paths:
            skipped.add(pattern, "there is no such task file")
        for path in paths:
            if path.resolve() not in seen and (task := _keys_in(path, file.findings)):
                yield task, {}
            seen.add(path.resolve())


def _files_matching(pattern: str, suite: Findings) -> list[Path]:
    home = suite.path.parent
    names = []
    if "\0" not in pattern:
        # As in Go, ** stands for one folder, and * also matches a name that starts with a dot.
        names = sorted(glob(pattern, root_dir=home, include_hidden=True))  # noqa: PTH207
    paths = [home / name for name in names if not is_litter(Path(name))]
    if any(not is_within(path, home) for path in paths):
        suite.error(None, f"The tasks '{pattern}' lie outside {home}.", "Move them in.")
        return []
    return [path for path in paths if not path.is_dir() and not path.samefile(suite.path)]


def _keys_in(path: Path, suite: Findings) -> Keys | None:
    """Read a file of the suite's. If it is broken, the others are still checked."""
    findings = suite.about(path)
    with suppress(InputError):
        tree = parse_yaml(read_text(findings), findings)
        if isinstance(tree, dict):
            return Keys(tree, findings)
        findings.error(1, "This file has no keys, such as `id` and `inputs`.", "Add them.")
    return None


def _csv_tasks(file: SuiteFile, spec: Keys) -> Iterator[tuple[Keys, dict[str, str]]]:
    """Yield a task for each row of `tasks_from`, with the row's cells as its variables."""
    name = spec.text("tasks_from")
    path = file.path.parent / name
    if not is_within(path, file.path.parent):
        message = f"`tasks_from` names '{name}', which is no file in the suite's folder."
        raise file.findings.fatal(None, message, "Correct the path.")
    findings = file.findings.about(path)
    rows = _in_range(read_table(findings, ["prompt"]), spec)
    prompts = " ".join(str(row.get("prompt")) for row in rows)
    used = {column_name(found[1] or "") for found in _VARIABLE.finditer(prompts)}
    for number, row in enumerate(rows, 1):
        task = Map(row.line)
        task.update(id=row.get("id") or row.get("name") or f"row-{number}")
        task.update(name=row.get("name") or f"row-{number}", prompt=str(row.get("prompt", "")))
        for key in row.keys() - {"id", "name", "prompt", *used}:
            file.unused.add(key, name)
        yield Keys(task, findings), {key: str(value) for key, value in row.items()}


def _in_range(rows: list[Map], spec: Keys) -> list[Map]:
    ends = spec.texts("range")
    if ends in ([], ["0", "0"]):
        return rows
    if len(ends) == 2 and all(re.fullmatch("[0-9]{1,9}", end) for end in ends):
        first, last = map(int, ends)
        if 1 <= first <= last:
            return rows[first - 1 : last]
    fix = "Give the first and the last row, counted from 1, as in [1, 10]."
    raise spec.findings.fatal(None, "`range` cannot be read.", fix)


def _trigger_rows(file: SuiteFile, spec: Keys) -> list[CaseRow]:
    """Return the prompts of trigger_tests.yaml, which only the command `trigger` runs."""
    tests: Keys | None = spec
    beside = file.path.with_name(TRIGGER_TESTS)
    has_tasks = spec.has("tasks") or spec.has("tasks_from")
    if has_tasks and is_within(beside, file.path.parent):
        tests = _keys_in(beside, file.findings)
    elif has_tasks and beside.is_symlink():
        message = f"{TRIGGER_TESTS} is left out, since it leads outside the suite's folder."
        file.findings.warn(None, message, "Move it in.", kind="skipped_cases")
    if tests is None:
        return []
    skill = tests.text("skill")
    if skill and spec.has("skill") and skill != spec.text("skill"):
        message = f"These tests are about another skill, '{skill}', so they are left out."
        tests.findings.warn(None, message, "Name this file as the suite.", kind="skipped_cases")
        return []
    rows = []
    for name, should_trigger in (("should_trigger", True), ("should_not_trigger", False)):
        for number, item in enumerate(tests.items(f"{name}_prompts"), 1):
            entry = Keys(item if isinstance(item, dict) else {"prompt": item}, tests.findings)
            row = CaseRow(entry.line, tests.findings)
            row.update(id=f"{name.replace('_', '-')}-{number}", input=entry.text("prompt"))
            row["should_trigger"] = should_trigger
            if entry.text("confidence") not in ("", "high"):
                file.unused.add("confidence", "trigger tests, which all count alike")
            entry.skip(["reason"])
            entry.name_rest(file.unused, "trigger tests")
            rows.append(row)
    if tests is not spec:
        tests.name_rest(file.unused, TRIGGER_TESTS)
    return rows


def _with_instructions(suite: Suite, config: Keys, rows: list[CaseRow], file: SuiteFile) -> Suite:
    """Put `instruction_files` into the system prompt of every arm, and among each case's files."""
    texts = []
    for name in config.texts("instruction_files"):
        text = text_at(f"fixtures/{name}", file.findings)
        if text is None:
            message = f"The instruction file '{name}' is not in the folder fixtures/."
            raise file.findings.fatal(config.line, message, "Move it there.")
        texts.append(text.strip())
        for row in rows:
            row.copied_files[name] = file.path.parent / "fixtures" / name
    return replace(suite, system="\n\n".join(texts))


def _needs_a_workspace(row: CaseRow) -> bool:
    if row.copied_files or row.inline_files:
        return True
    for assertion in row.get("assertions", ()):
        metric = assertion.get("metric", {})
        counts_calls = metric.get("of") == "calls" or "tool_calls" in metric.get("expression", "")
        if counts_calls or metric.get("type") in _ON_THE_WORKSPACE:
            return True
    return False


def _warn_of_hooks(spec: Keys) -> None:
    hooks = spec.part("hooks")
    if names := [f"`{name}`" for name in hooks.rest()]:
        message = (
            f"Its hooks are not run, since they would run outside the sandbox: {listing(names)}."
        )
        fix = "If one prepares the fixtures, run it yourself first."
        spec.findings.warn(hooks.line, message, fix, kind="hooks_not_run")
