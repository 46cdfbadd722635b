"""Render promptfoo's tests into cases, each with its prompt and its assertions."""

import itertools
import math
from functools import cached_property
from pathlib import Path
from typing import Any

from skilleval.core.records import replace
from skilleval.core.text import listing
from skilleval.core.values import as_text
from skilleval.inputs.cases import CaseRow
from skilleval.inputs.findings import Findings
from skilleval.inputs.limits import MAX_CASES
from skilleval.inputs.promptfoo import test_files
from skilleval.inputs.promptfoo.borrowed import filled
from skilleval.inputs.promptfoo.checks import CheckReader, share_in
from skilleval.inputs.promptfoo.embedding import Copies, warn_of_references, with_skill_marked
from skilleval.inputs.promptfoo.places import SkillPaths, project_of
from skilleval.inputs.promptfoo.prompts import (
    Prompt,
    as_chat,
    holds_the_skill,
    is_chosen,
    messages_of,
    read_prompts,
    render_prompt,
)
from skilleval.inputs.promptfoo.providers import Providers
from skilleval.inputs.promptfoo.rows import NotedRow, Rendered, settle, with_messages, without_twins
from skilleval.inputs.promptfoo.scripts import Scripts
from skilleval.inputs.promptfoo.subjects import (
    is_prompt_entry,
    names_of_skills,
    skills_of,
    subjects_of_config,
    trigger_keys,
)
from skilleval.inputs.published_shapes import home_of, names_of
from skilleval.inputs.references import FILE, CannotRun, References
from skilleval.inputs.templates import SKILL_MARK, Expansion, Variables, VariableUse, as_list
from skilleval.inputs.unused import UnusedKeys, is_empty, loss_from

_OPTIONS = (
    "prefix",
    "suffix",
    "disableVarExpansion",
    "disableDefaultAsserts",
    "transform",
    "postprocess",
)


class Promptfoo:
    """Reads the keys `prompts` and `defaultTest` of a file, and `vars` and `options` of a test.

    Other files of evals borrow those keys. Only in promptfoo's own (`is_own`) do the providers
    count, and the assertions mean what they mean in promptfoo.
    """

    def __init__(
        self, config: dict[str, Any], findings: Findings, unused: UnusedKeys, is_own: bool
    ) -> None:
        home = project_of(findings.path) if is_own else home_of(findings.path)
        self._files = References(findings, home)
        self._findings = findings
        self._unused = unused
        self._config = config
        self._is_own = is_own
        self._paths = SkillPaths(findings.path)
        self._scripts = Scripts(self._files)
        self._providers = Providers(config if is_own else {}, self._files, findings.path.parent)
        self._variables: dict[str, None] = {}
        self._use = VariableUse(Expansion(findings))
        self._used_keys: set[str] = set()
        self._noted: list[NotedRow] = []
        # These keys of a test take effect here.
        self.test_keys = ("vars", "options", *(("threshold", "prompts") if is_own else ()))

    def tests_in(self, reference: str) -> list[Any]:
        return test_files.tests_in(reference, self._files)

    def scenario_tests(self) -> list[dict[str, Any]]:
        scenarios = self._config.get("scenarios") if self._is_own else None
        return test_files.scenario_tests(scenarios, self._files)

    def note_tests(self, tests: list[Any]) -> None:
        """Note which variables the tests have. Call this before the first `render`."""
        for test in tests:
            if self._is_own and isinstance(test, dict) and isinstance(test.get("vars"), dict):
                self._use.optional.update(test["vars"])

    def render(self, test: dict[str, Any], own: Any, assertions: list[Any]) -> list[Rendered]:
        """Return the cases that a test stands for.

        `own` is the test's own prompt, where a file mixes promptfoo's keys with another format's.
        """
        options = self._merged(test, "options")
        given = self._merged(test, "vars")
        self._variables.update(dict.fromkeys(given))
        for key in options:
            if key not in _OPTIONS:
                self._unused.add(f"options.{key}", "cases")
        if options.get("transformVars"):
            raise CannotRun("`transformVars` is code")
        if not options.get("disableDefaultAsserts"):
            assertions = [*assertions, *as_list(self._default.get("assert"))]
        if self._is_own and is_prompt_entry(own):
            prompts = read_prompts(own, self._files)
            own = None
        else:
            prompts = self._prompts if own is None else []

        expand = not options.get("disableVarExpansion")
        given = {name: self._matching(value) if expand else value for name, value in given.items()}
        skills = skills_of(prompts, given, self._paths)
        given = with_skill_marked(given, skills, self._files)
        choices = as_list(test.get("prompts") or self._default.get("prompts"))
        if choices and self._is_own:
            self._used_keys.add("label")
        env = self._config.get("env") if isinstance(self._config.get("env"), dict) else {}
        each_prompt: list[Prompt | None] = [*prompts] or [None]
        cases: list[Rendered] = []
        for number, values in enumerate(_combinations(given, expand), 1):
            variables = Variables(values, self._files, self._use, env)
            checked = self._checked(test, options, assertions, variables, skills)
            for prompt in each_prompt:
                case = self._with_prompt(checked, prompt, own, options, variables)
                is_wanted = prompt is None or not self._is_own or is_chosen(prompt, choices)
                cases.append(replace(case, combination=number, is_wanted=is_wanted))
        return without_twins(cases)

    def leave_out_defaults(self) -> list[str]:
        """Name the other keys of `defaultTest`, and return what a case lacks without them."""
        known = (*self.test_keys, "assert")
        losses = self._providers.losses()
        for key, value in self._default.items():
            if key in known or is_empty(value):
                continue
            self._unused.add(key, "`defaultTest`", known=known)
            if loss := loss_from(key, value, known):
                losses.append(loss)
        return losses

    def note_row(self, row: CaseRow, rendered: Rendered, has_own_id: bool) -> None:
        if self._is_own and rendered.is_wanted:
            self._noted.append(NotedRow(row, rendered, has_own_id))

    def finish(self) -> str:
        """Name what no test used, complete the rows, and return their shared system prompt."""
        for name in self._variables:
            if name not in self._use.read:
                self._unused.add(f"vars.{name}", "cases")
        for key in ("prompts", "defaultTest"):
            if key not in self._used_keys and not is_empty(self._config.get(key)):
                self._unused.add(key, "the file")
        for prompt in as_list(self._config.get("prompts")):
            if isinstance(prompt, dict) and prompt.keys() & {"raw", "id"}:
                used = {"raw" if "raw" in prompt else "id", *self._used_keys}
                for key in [key for key in prompt if key not in used]:
                    self._unused.add(key, "`prompts`")
        if lacking := [f"`{name}`" for name in sorted(self._use.lacking)]:
            message = f"Some tests lack these variables, which are then empty: {listing(lacking)}."
            self._findings.warn(None, message, kind="empty_variables")
        self._providers.warn_of_programs(self._findings)
        warn_of_references(self._findings)
        return settle(self._noted, self._findings)

    @cached_property
    def _default(self) -> dict[str, Any]:
        self._used_keys.add("defaultTest")
        return test_files.mapping_at(self._config, "defaultTest", self._files)

    @cached_property
    def _prompts(self) -> list[Prompt]:
        self._used_keys.add("prompts")
        return read_prompts(self._config.get("prompts"), self._files)

    @cached_property
    def _subjects(self) -> list[Path]:
        return subjects_of_config(self._findings.path) if self._is_own else []

    @cached_property
    def _copies(self) -> Copies:
        beside = project_of(self._findings.path) / "SKILL.md"
        return Copies([*self._subjects, beside] if self._is_own else [])

    @cached_property
    def _skill_name(self) -> str:
        return names_of(self._config, self._findings)[0]

    def _merged(self, test: dict[str, Any], key: str) -> dict[str, Any]:
        usual = test_files.mapping_at(self._default, key, self._files)
        return usual | test_files.mapping_at(test, key, self._files)

    def _matching(self, value: Any) -> Any:
        """A pattern of files stands for a list of them."""
        if not isinstance(value, str) or not value.startswith(FILE) or "*" not in value:
            return value
        return self._files.matching(value)

    def _checked(
        self,
        test: dict[str, Any],
        options: dict[str, Any],
        assertions: list[Any],
        variables: Variables,
        skills: list[Path],
    ) -> Rendered:
        """Return a case that has its checks, and no input yet."""
        transforms = as_list(options.get("transform") or options.get("postprocess"))
        if not self._is_own:
            return Rendered(None, [filled(each, variables, transforms) for each in assertions])
        threshold = share_in(self._default if is_empty(test.get("threshold")) else test)
        reader = CheckReader(
            self._config,
            self._files,
            self._scripts,
            self._unused,
            variables,
            [*self._providers.transforms(), *transforms],
            self._skill_name,
        )
        checks = reader.read(assertions, under_threshold=bool(threshold))
        names = names_of_skills(skills)
        keys: dict[str, Any] = {}
        if checks.skill_used:
            keys, unread = trigger_keys(checks.skill_used, names or names_of_skills(self._subjects))
            checks.unchecked += unread
            if "expected_skill" in keys and not any(each.is_dir() for each in self._subjects):
                names = {keys["expected_skill"]}
        items = checks.items
        if metrics := checks.metrics(threshold):
            keys["metrics"] = metrics
            items = []
        listed = [*items, *checks.on_loading]
        return Rendered(None, listed, 1, keys, checks.unchecked, skills=tuple(sorted(names)))

    def _with_prompt(
        self,
        case: Rendered,
        prompt: Prompt | None,
        own: Any,
        options: dict[str, Any],
        variables: Variables,
    ) -> Rendered:
        prefix = as_text(options.get("prefix") or "")
        suffix = as_text(options.get("suffix") or "")
        tasks = [name for name, value in variables.values.items() if value != SKILL_MARK]
        sent: str | list[Any]
        if isinstance(own, str):
            sent = variables.fill(prefix + own + suffix)
        elif own is not None:
            return replace(case, input=own)
        elif prompt and not prompt.skill:
            sent = render_prompt(prefix + prompt.template + suffix, variables, self._files)
        elif len(tasks) == 1:
            task = variables.text_of(tasks[0])
            sent = as_chat(variables.render(prefix) + task + variables.render(suffix))
        elif prompt:
            raise CannotRun("the prompt is the skill alone, and no single variable holds the task")
        else:
            return case
        messages = messages_of(sent)
        held_the_skill = bool(prompt and prompt.skill) or holds_the_skill(sent)
        if not self._is_own and (held_the_skill or messages.system):
            raise CannotRun("the prompt holds the skill or a system message; add `providers`")
        if held_the_skill and not messages.input.strip():
            raise CannotRun("the prompt holds nothing but the skill")
        if self._is_own and not messages.input.strip():
            raise CannotRun("the prompt is empty")
        self._copies.refuse(f"{messages.system}\n{messages.input}")
        return with_messages(replace(case, held_the_skill=held_the_skill), messages)


def _combinations(variables: dict[str, Any], expand: bool) -> list[dict[str, Any]]:
    """Return one set of variables for each text in a list. Any other list is one value."""
    choices = []
    for value in variables.values():
        is_texts = isinstance(value, list) and value and isinstance(value[0], str)
        choices.append(value if expand and is_texts else [value])
    if math.prod(map(len, choices)) > MAX_CASES:
        raise CannotRun(f"its lists make over {MAX_CASES:,} cases")
    return [dict(zip(variables, each, strict=True)) for each in itertools.product(*choices)]
