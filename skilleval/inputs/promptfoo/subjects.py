"""Find the skills that a configuration of promptfoo, and each of its tests, is about."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from skilleval.core.errors import InputError
from skilleval.core.values import as_text
from skilleval.inputs.data_file import read_tree
from skilleval.inputs.findings import Findings
from skilleval.inputs.promptfoo.places import SkillPaths, names_a_skill, project_of, skills_in
from skilleval.inputs.promptfoo.prompts import Prompt, read_prompts, skills_in_template
from skilleval.inputs.promptfoo.providers import Providers
from skilleval.inputs.promptfoo.test_files import listed, mapping_at, scenario_tests
from skilleval.inputs.references import CannotRun, References
from skilleval.inputs.templates import as_list, tags_in
from skilleval.inputs.tree import typed

# A prompt with more fixed text than this may be a copy of the skill, in other words.
_SHORT_PROMPT = 300


def subjects_of_config(path: Path) -> list[Path]:
    """Return the SKILL.md files or the plugins that it tests. A broken file tests none."""
    with suppress(InputError, CannotRun, OSError, ValueError):
        findings = Findings(path)
        config = typed(read_tree(findings))
        if isinstance(config, dict):
            return _subjects(config, findings)
    return []


def _subjects(config: dict[str, Any], findings: Findings) -> list[Path]:
    files = References(findings, project_of(findings.path))
    paths = SkillPaths(findings.path)
    providers = Providers(config, files, findings.path.parent)
    if providers.call_no_model:
        return []
    prompts = None
    tests = []
    with suppress(CannotRun):
        prompts = read_prompts(config.get("prompts"), files)
    with suppress(CannotRun, InputError):
        tests.append(mapping_at(config, "defaultTest", files))
        tests += listed(config.get("tests"), files)
        tests += scenario_tests(config.get("scenarios"), files)
    tests = [test for test in tests if isinstance(test, dict)]
    found = skills_of(prompts or [], {}, paths)
    for test in tests:
        with suppress(CannotRun):
            own = read_prompts(test["prompt"], files) if is_prompt_entry(test.get("prompt")) else []
            found += skills_of(own, mapping_at(test, "vars", files), paths)
    found = found or providers.subjects(paths)
    for test in [] if found else tests:
        for each in as_list(test.get("assert")):
            if isinstance(each, dict) and each.get("type") == "skill-used":
                found += [skill for name in _names_in(each) for skill in paths.named(name)]
    if not found and prompts is not None and _are_short(prompts):
        found = _by_place(findings.path, paths)
    return list(dict.fromkeys(found))


def is_prompt_entry(own: Any) -> bool:
    """Tell whether a test's own `prompt` is written as an entry of `prompts` is."""
    return names_a_skill(own) or (isinstance(own, dict) and bool(own.keys() & {"id", "raw"}))


def skills_of(prompts: list[Prompt], variables: dict[str, Any], paths: SkillPaths) -> list[Path]:
    """Return the skills that these prompts and variables point at."""
    references = [prompt.skill for prompt in prompts]
    references += [each for prompt in prompts for each in skills_in_template(prompt.template)]
    references += [each for value in variables.values() for each in as_list(value)]
    found = [paths.find(each) for each in references if names_a_skill(each)]
    return [skill for skill in dict.fromkeys(found) if skill]


def _are_short(prompts: list[Prompt]) -> bool:
    templates = [prompt.template for prompt in prompts]
    return all(len(each) - sum(map(len, tags_in(each))) <= _SHORT_PROMPT for each in templates)


def _by_place(config: Path, paths: SkillPaths) -> list[Path]:
    """Return the skill in whose folder it lies, or that its folder or its own name names."""
    folder = config.absolute().parent
    around = folder.parent if folder.name in ("evals", "eval", "tests", "test") else folder
    for each in (folder, around, project_of(config)):
        if (each / "SKILL.md").is_file():
            return [each / "SKILL.md"]
    return paths.named(config.name.partition(".")[0]) or paths.named(folder.name)


def names_of_skills(subjects: Iterable[Path]) -> set[str]:
    """Return the names of these skills' folders. A plugin stands for its skills."""
    skills = [skill for each in subjects for skill in skills_in(each) or [each]]
    return {skill.absolute().parent.name for skill in skills}


def _names_in(assertion: dict[str, Any]) -> list[str]:
    """Return the skills that a `skill-used` assertion names, or none if it asks for more."""
    value = assertion.get("value")
    if isinstance(value, dict):
        is_plain = value.keys() <= {"name", "min"} and value.get("min", 1) == 1
        value = value.get("name") if is_plain else None
    return [as_text(name).rpartition(":")[2] for name in as_list(value)]


def trigger_keys(assertions: list[Any], own: set[str]) -> tuple[dict[str, Any], list[str]]:
    """Return our keys for a test's `skill-used` assertions, and those that the keys cannot hold.

    `own` names the skills that the test is about. It is empty if they are not known.
    """
    keys: dict[str, Any] = {}
    unchecked = []
    # What must be used is read first, since it settles what must not.
    for assertion in sorted(assertions, key=lambda each: each["type"] != "skill-used"):
        names = _names_in(assertion)
        is_wanted = assertion["type"] == "skill-used"
        if is_wanted and not keys and len(names) == 1 and (not own or names[0] in own):
            keys["should_trigger"] = True
            if len(own) > 1:
                keys["expected_skill"] = names[0]
        elif not is_wanted and not keys and own and own <= set(names):
            keys = {"should_trigger": False, "stratum": "irrelevant"}
        else:
            unchecked.append(f"{assertion['type']}: {as_text(assertion['value'])}")
    return keys, unchecked
