"""Read the eval.yaml of dotnet/skills, which has `scenarios`."""

from pathlib import Path
from typing import Any

from skilleval.inputs.formats.copilot import places
from skilleval.inputs.formats.interface import SuiteFile, Translation

# Other tools use the name eval.yaml too, so the file is recognised by its keys.
FILE_NAMES: tuple[str, ...] = ()


def claims(file: SuiteFile) -> bool:
    return isinstance(file.tree, dict) and _has_scenarios(file.tree)


def _has_scenarios(tree: dict[str, Any]) -> bool:
    if "scenarios" not in tree or tree.keys() & {"cases", "evals", "tests", "prompts", "providers"}:
        return False
    # promptfoo's scenarios hold tests.
    entries = tree["scenarios"] if isinstance(tree["scenarios"], list) else []
    return not any(isinstance(each, dict) and "tests" in each for each in entries)


def suite_marked_by(file: Path) -> Path | None:
    return file if places.is_suite(file, "scenarios") else None


def subjects_of(suite: Path) -> list[Path]:
    skill = places.skill_around(suite) or places.skill_called(suite.absolute().parent.name, suite)
    return [skill] if skill else []


def translate(file: SuiteFile) -> Translation:
    from skilleval.inputs.formats.copilot.scenario_cases import read_scenarios

    return read_scenarios(file, subjects_of(file.path))
