"""Read the suites of `claude plugin eval`: folders that each hold a prompt and its graders."""

import os
from pathlib import Path

from skilleval.core.files import is_within
from skilleval.inputs.formats import tessl
from skilleval.inputs.formats.case_tree import CaseRows, cases_in, is_searched, suite_around
from skilleval.inputs.formats.interface import SuiteFile, Translation
from skilleval.inputs.formats.packages import (
    CLAUDE_MANIFESTS,
    manifest_of,
    package_around,
    skills_in,
    warn_of_broken_manifests,
    warn_of_untested,
)
from skilleval.inputs.formats.plugin_eval.case_files import (
    PROMPT,
    SETTINGS,
    has_a_part_of_a_case,
    is_case,
    plugins_named_by,
)
from skilleval.inputs.formats.plugin_eval.plugin import Plugin

FILE_NAMES: tuple[str, ...] = ()


def suite_marked_by(file: Path) -> Path | None:
    if file.name not in (PROMPT, SETTINGS) or not is_case(file.parent):
        return None
    return _suite_of(file.parent)


def _suite_of(case: Path) -> Path | None:
    usual = suite_around(case, is_case)
    declared = _declared_suite(case)
    if usual and declared:
        return declared if is_searched(case, declared) else None
    return usual


def _declared_suite(case: Path) -> Path | None:
    """Return the folder that the plugin's manifest names for its evals, if the case lies in it."""
    package = package_around(case, CLAUDE_MANIFESTS)
    if package is None:
        return None
    settings = manifest_of(package, CLAUDE_MANIFESTS).get("experimental")
    name = settings.get("evals") if isinstance(settings, dict) else None
    if not isinstance(name, str) or not Path(name).parts or ".." in Path(name).parts:
        return None
    suite = package / name
    return suite if is_within(suite, package) and is_within(case, suite) else None


def _packages_of(suite: Path) -> list[Path]:
    """Return the folders that the cases name under `plugins`, or else the one around them."""
    around = package_around(suite, CLAUDE_MANIFESTS) or Path(os.path.normpath(suite / ".."))
    found = [
        each for case in cases_in(suite, is_case) for each in plugins_named_by(case) or [around]
    ]
    return list({each.resolve(): each for each in found}.values()) or [around]


def subjects_of(suite: Path) -> list[Path]:
    """Return the plugin, or its skill if that is all that it holds for the agent."""
    packages = _packages_of(suite)
    # No plugin may be tested on the cases of another.
    if len(packages) > 1:
        return []
    (package,) = packages
    skills = skills_in(package, suite, CLAUDE_MANIFESTS)
    return [package] if len(skills) > 1 or Plugin(package, suite).has_more_than_skills else skills


def claims(file: SuiteFile) -> bool:
    return file.path.is_dir() and bool(cases_in(file.path, is_case))


def translate(file: SuiteFile) -> Translation:
    from skilleval.inputs.formats.plugin_eval.case import CaseReader

    first = cases_in(file.path, is_case)[0]
    top = _suite_of(first) or file.path
    if not is_within(file.path, top):
        top = file.path
    packages = _packages_of(file.path)
    if len(packages) > 1:
        message = "Its cases name different `plugins`, so it is paired with none of them."
        fix = "Put each plugin's cases in a folder, and name that after the plugin."
        file.findings.warn(None, message, fix, kind="several_plugins")
    plugin = Plugin(packages[0], top)
    warn_of_broken_manifests(plugin.folder, CLAUDE_MANIFESTS, file.findings)
    reader = CaseReader(file, top, plugin)
    rows = CaseRows(file, top)
    for folder in cases_in(file.path, has_a_part_of_a_case):
        rows.read(folder, reader.read)
    for folder in cases_in(file.path, tessl.is_scenario):
        rows.skip(folder, "it is one of Tessl's scenarios, and this suite is Claude Code's")
    if plugin.has_hooks and subjects_of(file.path) != [plugin.folder]:
        warn_of_untested(["the plugin's hooks"], file.findings)
    return rows.translation(reader.finish(), top, input_key="prompt")
